// Lays out `exports/report.py`'s Report. Strings from JSON are never read as markup.

#import "style.typ": *
#import "figures.typ": gallery

#let report = json(bytes(sys.inputs.report))
#let section = report.section
#let standing-colour = if report.signed { teal } else { amber }

#set document(title: "Pharynx report: " + report.title)
#set text(font: ("Noto Sans", "Noto Sans CJK SC"), size: 9.5pt, fill: ink, lang: "en")
#set par(leading: 0.6em, spacing: 0.9em)
#show heading: set text(size: 10pt, weight: 600, fill: teal)
#show heading: set block(above: 14pt, below: 7pt)

#let pill(words, colour) = box(
  fill: colour,
  inset: (x: 6pt, y: 4pt),
  radius: 2pt,
  text(size: 8pt, weight: 700, fill: white, words),
)

#set page(
  paper: "a4",
  margin: (x: 18mm, top: 24mm, bottom: 22mm),
  header: grid(
    columns: (auto, 1fr, auto),
    align: horizon,
    gutter: 12pt,
    text(size: 12pt, weight: 700, fill: teal, "Pharynx"),
    context if counter(page).get().first() > 1 { small(typed(report.patient.first().value)) },
    {
      if report.stamp != none { pill(report.stamp, crimson) + h(4pt) }
      pill(upper(report.standing.headline), standing-colour)
    },
  ),
  footer: context small({
    line(length: 100%, stroke: hairline)
    [#report.disclaimer \ Record #report.record_id, revision #report.revision]
    h(1fr)
    [Page #counter(page).display("1 of 1", both: true)]
  }),
  foreground: if report.stamp != none {
    rotate(-35deg, text(size: 130pt, weight: 800, fill: crimson.transparentize(93%), "DEMO"))
  },
)

#let callout(found, colour, size) = block(
  width: 100%,
  fill: tint(colour),
  stroke: (left: 3pt + colour),
  inset: (x: 10pt, y: 8pt),
  above: 8pt,
  below: 8pt,
  breakable: false,
  text(size: size, weight: 700, fill: colour, found.headline) + h(8pt) + found.sentence,
)

#let labelled(fact, size: 10pt) = stack(spacing: 5pt, small(fact.label), {
  set text(size: size, weight: 600)
  if fact.proposed { emph(fact.value) + h(4pt) + box(baseline: -1.5pt, proposed-tag) } else {
    typed(fact.value)
  }
})

#let listed(facts, label-width) = grid(
  columns: (label-width, 1fr),
  gutter: 7pt,
  ..facts.map(fact => (text(fill: muted, fact.label), typed(fact.value))).flatten(),
)

#let tabled(data) = {
  let tagged = data.rows.any(row => row.proposed)
  let cells(row) = if row.proposed { row.cells.map(emph) + (proposed-tag,) } else {
    row.cells + ("",) * int(tagged)
  }
  set text(size: 8.5pt)
  heading(data.title)
  table(
    columns: (auto,) * (data.columns.len() - 1) + (1fr,) + (auto,) * int(tagged),
    stroke: (x: none, top: none, bottom: hairline),
    inset: (left: 0pt, right: 12pt, y: 4.5pt),
    table.header(..(data.columns + ("",) * int(tagged)).map(small)),
    ..data.rows.map(cells).flatten(),
  )
  if data.note != "" { block(above: 6pt, small(data.note)) }
}

#text(size: 20pt, weight: 700, report.title)
#block(above: 9pt, text(fill: muted, report.subtitle))

#block(stroke: (y: hairline), inset: (y: 9pt), width: 100%, grid(
  columns: (2.2fr, 1fr, 1fr, auto),
  gutter: 10pt,
  ..report.patient.map(labelled),
))

#if not report.signed or report.standing.headline != "Final" {
  callout(report.standing, standing-colour, 9.5pt)
}

= Result
#for found in section.conclusions { callout(found, tones.at(found.tone), 12pt) }
#if section.measures != () {
  block(above: 11pt, grid(
    columns: (1fr,) * 3,
    gutter: 11pt,
    ..section.measures.map(labelled.with(size: 12pt)),
  ))
}
#if report.proposed_note != none {
  block(above: 11pt, proposed-tag + h(4pt) + small("values come " + report.proposed_note + "."))
}
#if section.notes != () { block(above: 11pt, list(..section.notes)) }
#if section.figures != () {
  block(above: 12pt, gallery(section, json(bytes(sys.inputs.pictures))))
}
#section.tables.map(tabled).join()

#if report.outcomes != () {
  heading("Outcome, as recorded in a review")
  listed(report.outcomes, auto)
}

#if report.models != () {
  heading("Model")
  set text(size: 8.5pt)
  listed(report.models, auto)
}

#if report.signed {
  block(above: 14pt, breakable: false, width: 100%, fill: tint(teal), inset: 10pt, grid(
    columns: (1fr, auto),
    gutter: 10pt,
    ..report.signature.map(labelled),
  ))
}

#if report.history != () {
  heading("History")
  set text(size: 8.5pt)
  table(
    columns: (auto, 1fr),
    stroke: (x: none, bottom: none, top: hairline),
    inset: (left: 0pt, right: 14pt, y: 6pt),
    ..report
      .history
      .map(entry => ([#strong(entry.action) \ #entry.time], listed(entry.facts, 24mm)))
      .flatten(),
  )
}
