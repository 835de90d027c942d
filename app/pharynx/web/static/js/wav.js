// Writes samples as a WAV of 32-bit floats, which is exactly what the browser heard.

const FLOAT_FORMAT = 3;

/** Each block holds one Float32Array for each channel. */
export function wavFile(blocks, rate, name) {
  const channels = blocks[0].length;
  const frames = blocks.reduce((sum, [first]) => sum + first.length, 0);
  const view = new DataView(new ArrayBuffer(44 + 4 * channels * frames));
  let at = 0;
  const put = (type, bytes) => (value) => {
    view[`set${type}`](at, value, true);
    at += bytes;
  };
  const [byte, short, long] = [put("Uint8", 1), put("Uint16", 2), put("Uint32", 4)];
  const float = put("Float32", 4);
  const text = (letters) => [...letters].forEach((letter) => byte(letter.charCodeAt(0)));

  text("RIFF");
  long(view.byteLength - 8);
  text("WAVEfmt ");
  long(16);
  [FLOAT_FORMAT, channels].forEach(short);
  [rate, 4 * channels * rate].forEach(long);
  [4 * channels, 32].forEach(short);
  text("data");
  long(view.byteLength - 44);
  for (const block of blocks) {
    for (let frame = 0; frame < block[0].length; frame++) {
      for (const channel of block) float(channel[frame]);
    }
  }
  return new File([view], name, { type: "audio/wav" });
}
