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

// A legend's marker stands before a class's name, which is no term even if it reads like one.
const namesClass = (kind) => /circle|triangle|square|diamond/.test(kind)

// Only the words that differ are touched, so that a term keeps the focus while numbers change.
function showWords(span, words, hint) {
  const outline = JSON.stringify([words.map(([, meaning]) => meaning), hint])
  if (span.outline != outline) {
    span.outline = outline
    span.replaceChildren(...words.map((word) => (word[1] ? histolearnGlossary.node(word) : word[0])))
    if (hint) span.append(Object.assign(document.createElement("span"), { className: "hint", textContent: hint }))
  }
  words.forEach(([text], i) => {
    if (span.childNodes[i].textContent != text) span.childNodes[i].textContent = text
  })
}

// `seen` holds the terms that are marked already, or is null if none is to be.
function showPiece(span, { text, kind, color, hint }, seen) {
  showWords(span, seen && !namesClass(kind) ? histolearnGlossary.split(text, seen) : [[text, ""]], hint)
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
    const seen = model.has_terms && globalThis.histolearnGlossary ? new Set() : null
    pieces.forEach((piece, i) => showPiece(el.children[i], piece, seen))
  }
  const sizes = new ResizeObserver(() => requestAnimationFrame(releaseSize))
  sizes.observe(el)
  model.on("remove", () => sizes.disconnect())
  if (model.role) el.setAttribute("role", model.role)
  model.on("spans", show)
  if (model.has_terms && !globalThis.histolearnGlossary) document.addEventListener("histolearn-glossary", show, { once: true })
  show()
}
