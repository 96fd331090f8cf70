function make(tag, className, text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text })
}

function tile([picture, label, verdict]) {
  const figure = make("figure", verdict)
  const image = Object.assign(make("img", ""), { src: picture, alt: `${label} ${verdict}` })
  figure.title = label
  figure.append(image, make("figcaption", "", label))
  if (verdict) figure.append(make("i", "", verdict == "right" ? "✓" : "✗"))
  return figure
}

export function render({ model, el }) {
  const [query, rows] = [make("div", "query"), make("div", "rows")]
  // Tiles are reused, since a new image would blink while it is decoded.
  let shown = new Map()
  const showQuery = () => query.replaceChildren(...(model.query.length ? [tile(model.query)] : []))
  const showRows = () => {
    const before = shown
    shown = new Map()
    rows.replaceChildren(...model.rows.map(([title, score, tiles]) => {
      const [row, head] = [make("div", "row"), make("div", "head")]
      head.append(make("b", "", title), make("span", "", score))
      row.append(head, ...tiles.map((entry) => {
        let key = title + entry.join()
        while (shown.has(key)) key += "+"
        shown.set(key, before.get(key) ?? tile(entry))
        return shown.get(key)
      }))
      return row
    }))
  }
  el.append(query, rows)
  model.on("query", showQuery)
  model.on("rows", showRows)
  showQuery()
  showRows()
}
