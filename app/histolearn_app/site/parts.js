// Shows a snapshot (see snapshots.py). It lays the parts out as Panel would, and leaves all
// drawing to the components' own scripts.

const BUTTON_CSS = `
  button { padding: 0.3rem 0.8rem; border: 1px solid var(--accent); border-radius: 6px;
    background: none; color: var(--accent); font: inherit; font-size: 0.875rem; white-space: nowrap; cursor: pointer; }
  button:disabled { opacity: 0.45; cursor: default; }
  :host(.filled) button { background: var(--accent); color: var(--paper); }
  :host(.link) button { padding: 0.1rem 0.4rem; border: 0; font-size: 0.8125rem; }`
// A recorded slider only shows its value, and nothing else looks as if it could be clicked.
const SHOWN_ONLY_CSS = `
  :not(.glossed) { cursor: default !important; }
  input::-webkit-slider-thumb { visibility: hidden; }
  input::-moz-range-thumb { visibility: hidden; }`

const sheets = new Map()
function sheet(css) {
  if (!sheets.has(css)) {
    const parsed = new CSSStyleSheet()
    parsed.replaceSync(css)
    sheets.set(css, parsed)
  }
  return sheets.get(css)
}

function emptyHost() {
  const host = document.createElement("div")
  host.attachShadow({ mode: "open" })
  return host
}

function mountIn(host, kind, values, send) {
  const el = host.shadowRoot.appendChild(document.createElement("div"))
  // Panel names the element after the component: LessonCard gets the class lesson-card.
  el.className = kind.replace(/(?<=[a-z])(?=[A-Z])/g, "-").toLowerCase()
  return mount(el, kind, values, send)
}

// A component that the reader operates.
function control(parent, kind, values, send) {
  const host = parent.appendChild(emptyHost())
  host.shadowRoot.adoptedStyleSheets = SHEETS[kind].map(sheet)
  return mountIn(host, kind, values, send)
}

const stretches = ({ sizing }) => ["width", "height"].map((side) => [`stretch_${side}`, "stretch_both"].includes(sizing))

// Panel's sizing modes, as CSS.
function boxRule(kind, look, inRow) {
  const [wide, tall] = stretches(look)
  const [along, across] = inRow ? [wide, tall] : [tall, wide]
  const align = Array.isArray(look.align) ? look.align[inRow ? 1 : 0] : look.align
  return `:host {
    position: relative;
    box-sizing: border-box;
    ${kind == "row" || kind == "column" ? `display: flex; flex-direction: ${kind};` : ""}
    flex: ${along ? "1 0 0px" : "0 0 auto"};
    ${along && inRow ? "min-width: 0;" : ""}
    align-self: ${across || tall ? "stretch" : align == "auto" ? "start" : align};
    margin: ${[look.margin ?? 0].flat().map((side) => `${side}px`).join(" ")};
    ${Object.entries(look.sizes).map(([name, size]) => `${name.replace("_", "-")}: ${size}px;`).join("")}
  }`
}

function dress(host, kind, look, inRow) {
  let own = []
  if (kind == "button") own = [BUTTON_CSS]
  else if (kind in SHEETS) own = [...SHEETS[kind], SHOWN_ONLY_CSS]
  host.shadowRoot.adoptedStyleSheets = [boxRule(kind, look, inRow), ...own, ...look.sheets].map(sheet)
  host.className = look.classes.join(" ")
  host.style.cssText = ""
  for (const [name, value] of Object.entries(look.styles)) host.style.setProperty(name, value)
}

function discard(host) {
  host.component?.remove()
  host.parts?.forEach(discard)
  host.remove()
}

function disarm(el) {
  for (const input of el.querySelectorAll("input, select")) input.disabled = true
  for (const target of el.querySelectorAll("button, [role=button]")) {
    for (const name of ["role", "tabindex", "title", "aria-label", "aria-pressed"]) target.removeAttribute(name)
    if (target.localName == "button") target.ariaDisabled = true
  }
}

// Makes the parts of `parent` show the snapshots at `places`, and touches only what differs.
// `reel` holds the recording's `values`, and takes the gestures.
function showParts(parent, places, reel, inRow = false) {
  const parts = parent.parts ??= []
  parts.splice(places.length).forEach(discard)
  places.forEach((place, i) => {
    const node = reel.values[place]
    const old = parts[i]
    if (old?.node.kind != node.kind || old.node.look != node.look) {
      parts[i] = emptyHost()
      dress(parts[i], node.kind, reel.values[node.look], inRow)
      const container = parent.shadowRoot ?? parent
      container.insertBefore(parts[i], old ?? null)
      if (old) discard(old)
    }
    showPart(parts[i], node, reel)
  })
}

function showPart(host, node, reel) {
  const isNew = host.node != node
  host.node = node
  if (node.children) return showParts(host, node.children, reel, node.kind == "row")
  if (node.kind == "button") {
    const button = host.shadowRoot.firstChild ?? host.shadowRoot.appendChild(document.createElement("button"))
    Object.assign(button, { textContent: node.label, disabled: !reel.canPress(node.label) })
    button.onclick = () => reel.press(node.label)
    host.style.display = reel.hasButton(node.label) ? "" : "none"
    if (reel.hasButton(node.label) && button.disabled && !node.disabled) reel.lacksPress = true
  } else if (isNew) {
    const values = Object.fromEntries(Object.entries(node.values).map(([name, at]) => [name, reel.values[at]]))
    if (host.component) host.component.set(values)
    else {
      const send = (message) =>
        message?.press && isTriangle(host) ? reel.drag(message.press) : reel.click(values.label, message)
      host.component = mountIn(host, node.kind, values, send)
      if (stretches(reel.values[node.look])[1]) host.component.el.style.height = "100%"
    }
    disarm(host.component.el)
  }
}

function findPart(parent, selector) {
  for (const part of parent.parts ?? []) {
    const found = part.matches(selector) ? part : findPart(part, selector)
    if (found) return found
  }
}

// Of the plots in these two cards, only the triangles have square units.
function isTriangle(host) {
  let card = host
  while (card && !card.matches(".triangle, .mixer")) card = card.getRootNode().host
  return card && host.shadowRoot.querySelector("canvas").scene?.equal
}
