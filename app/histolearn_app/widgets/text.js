const REST_MS = 500

const isHint = (kind) => kind.split(" ").includes("hint")

// A hint continues the span before it, so it is shown inside that span.
function withHintsAttached(spans) {
  const pieces = []
  for (const [text, kind, color] of spans) {
    if (isHint(kind)) pieces.at(-1).hint += text
    else pieces.push({ text, kind, color, hint: "" })
  }
  return pieces
}

function showPiece(span, { text, kind, color, hint }) {
  if (span.textContent != text + hint) {
    span.textContent = text
    if (hint) span.append(Object.assign(document.createElement("span"), { className: "hint", textContent: hint }))
  }
  if (span.className != kind) span.className = kind
  span.style.setProperty("--key", color)
}

export function render({ model, el }) {
  let outline, timer
  // Any new text lays out the whole page, which costs more than all the plots. But digits are
  // equally wide, so while nothing else changes, the box keeps its size and the page is left alone.
  const holdSize = () => {
    clearTimeout(timer)
    timer = setTimeout(releaseSize, REST_MS)
    if (el.style.contain) return
    const { width, height } = getComputedStyle(el)
    if (!width.endsWith("px") || !height.endsWith("px")) return  // it is not displayed
    Object.assign(el.style, { contain: "size layout", containIntrinsicSize: `${width} ${height}` })
  }
  const releaseSize = () => { el.style.contain = "" }
  const show = () => {
    const { spans } = model
    const before = outline
    outline = JSON.stringify(spans).replace(/\d/g, "0")
    if (outline == before) holdSize()
    else releaseSize()
    const pieces = withHintsAttached(spans)
    while (el.children.length > pieces.length) el.lastChild.remove()
    while (el.children.length < pieces.length) el.append(document.createElement("span"))
    pieces.forEach((piece, i) => showPiece(el.children[i], piece))
  }
  const sizes = new ResizeObserver(() => requestAnimationFrame(releaseSize))
  sizes.observe(el)
  model.on("remove", () => sizes.disconnect())
  if (model.role) el.setAttribute("role", model.role)
  model.on("spans", show)
  show()
}
