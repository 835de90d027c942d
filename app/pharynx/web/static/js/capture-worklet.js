// Hands the microphone's samples to the page, untouched.

registerProcessor(
  "capture",
  class extends AudioWorkletProcessor {
    process([channels]) {
      if (channels.length) this.port.postMessage(channels);
      return true;
    }
  },
);
