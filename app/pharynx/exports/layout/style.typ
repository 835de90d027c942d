// Colour never carries a meaning alone, since reports are faxed and photocopied.

#let ink = rgb("#17232b")
#let muted = rgb("#52616b")
#let hairline = 0.5pt + rgb("#c9d2d8")
#let teal = rgb("#0b5d66")
#let amber = rgb("#8a4b00")
#let crimson = rgb("#a3162b")
#let tones = (neutral: teal, pending: amber, caution: amber, alert: crimson)

#let tint(colour) = colour.lighten(92%)
#let small(body) = text(size: 8pt, fill: muted, body)

#let proposed-tag = box(
  stroke: (paint: amber, thickness: 0.6pt, dash: "densely-dashed"),
  radius: 2pt,
  inset: (x: 3pt),
  outset: (y: 2.5pt),
  text(size: 6.5pt, weight: 600, style: "normal", fill: amber, "PROPOSED"),
)

// Text that a person may have typed, in its own direction and its own forms of Han characters.
#let typed(words) = {
  let has(pattern) = words.contains(regex(pattern))
  set text(
    dir: if has("^\P{L}*[\p{Arabic}\p{Hebrew}]") { rtl } else { ltr },
    lang: if has("[\p{Hiragana}\p{Katakana}]") { "ja" } else if has("\p{Hangul}") { "ko" } else {
      "en"
    },
  )
  // A long id has no spaces to break at, and would run over its neighbours.
  show regex("[\S--\p{Han}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]{21,}"): run => {
    run.text.clusters().chunks(10).map(array.join).join(box())
  }
  set align(left)
  block(words)
}
