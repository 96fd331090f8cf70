// Copies a card, as the browser has laid it out, into plain SVG. svg_context.js is put in front.
// HTML in a foreignObject would be shorter, but slide programs show it blank.

const CONTROLS = ".bk-btn, .scroll-button, .card-tools, .dropper, label:has([type=checkbox]), .bk-input-group:has(select)"
const LEFT_OUT = `style, link, .tip, .hint, ${CONTROLS}`
const SIDES = ["Top", "Right", "Bottom", "Left"]
const boxOf = ({ x, y, width, height }, inset = 0) =>
  ({ x: x + inset, y: y + inset, width: Math.max(0, width - 2 * inset), height: Math.max(0, height - 2 * inset) })
const lengthOf = (text, whole) => parseFloat(text) * (text.endsWith("%") ? whole / 100 : 1)

function lineLook(color, width, kind) {
  const dash = { dashed: `${2.5 * width} ${1.5 * width}`, dotted: `${width} ${width}` }[kind]
  return { fill: "none", ...colored("stroke", color), "stroke-width": width, "stroke-dasharray": dash }
}

function copyFrame(group, style, box) {
  const rx = Math.min(lengthOf(style.borderTopLeftRadius, box.width), box.height / 2) || null
  const ring = (inset, ...look) => add(group, "rect", { ...boxOf(box, inset), rx, ...lineLook(...look) })
  const background = colored("fill", style.backgroundColor)
  if (background.fill != "none") add(group, "rect", { ...boxOf(box), rx, ...background })
  const borders = SIDES.map((side) =>
    [style[`border${side}Color`], parseFloat(style[`border${side}Width`]), style[`border${side}Style`]])
  if (new Set(borders.map(String)).size > 1) {
    borders.forEach((border, i) => {
      const { x, y, width, height } = box
      const half = border[1] / 2
      const d = i % 2 ? `M${i == 1 ? x + width - half : x + half} ${y}v${height}` : `M${x} ${i ? y + height - half : y + half}h${width}`
      if (half) add(group, "path", { d, ...lineLook(...border) })
    })
  } else if (borders[0][1]) ring(borders[0][1] / 2, ...borders[0])
  const [, color, spread, inset] = style.boxShadow.match(/^(.*?\)) 0px 0px 0px ([\d.]+)px( inset)?/) ?? []
  if (color) ring(inset ? spread / 2 : -spread / 2, color, +spread)
  if (style.outlineStyle == "solid") {
    const width = parseFloat(style.outlineWidth)
    ring(-parseFloat(style.outlineOffset) - width / 2, style.outlineColor, width)
  }
}

// The markers of a legend are boxes, cut to a shape.
function cutToShape(group, { clipPath }, { x, y, width, height }) {
  if (clipPath.startsWith("circle")) {
    return clipped(group, "circle", { cx: x + width / 2, cy: y + height / 2, r: Math.min(width, height) / 2 })
  }
  if (!clipPath.startsWith("polygon")) return group
  const points = clipPath.match(/[\d.]+(%|px)/g).map((at, i) => i % 2 ? y + lengthOf(at, height) : x + lengthOf(at, width))
  return clipped(group, "polygon", { points: points.join(" ") })
}

function typeOf(style) {
  const { fontWeight, fontSize, fontFamily, fontStyle: slant } = style
  ruler.font = `${slant} ${fontWeight} ${fontSize} ${fontFamily}`
  return {
    ...colored("fill", style.color), "font-size": parseFloat(fontSize), "font-family": fontFamily,
    "font-weight": fontWeight >= 600 ? "bold" : null, "font-style": slant == "normal" ? null : slant,
  }
}

// MathML sets a lone letter as its twin among Unicode's mathematical italics.
function mathItalic(text) {
  if (text == "h") return "ℎ"
  const alphabets = [["A", "Z", "𝐴"], ["a", "z", "𝑎"], ["Α", "Ω", "𝛢"], ["α", "ω", "𝛼"]]
  const [first, , twin] = alphabets.find(([from, to]) => text.length == 1 && from <= text && text <= to) ?? []
  return twin ? String.fromCodePoint(twin.codePointAt(0) + text.codePointAt(0) - first.codePointAt(0)) : text
}

// Line by line. `room` is the box beyond which text gives way to an ellipsis.
function copyText(group, node, style, room) {
  const isUpright = style.writingMode.startsWith("horizontal")
  const [range, lines] = [new Range(), []]
  for (const { segment, index } of new Intl.Segmenter().segment(node.data)) {
    range.setStart(node, index)
    range.setEnd(node, index + segment.length)
    const box = [...range.getClientRects()].findLast((part) => part.width && part.height)
    if (!box) continue
    const level = isUpright ? box.y : box.x
    if (!lines.length || Math.abs(lines.at(-1).level - level) > parseFloat(style.fontSize) / 2) lines.push({ level, letters: [] })
    lines.at(-1).letters.push({ segment, box })
  }
  const type = typeOf(style)
  const { fontBoundingBoxAscent: above, fontBoundingBoxDescent: below } = ruler.measureText("")
  for (let { letters } of lines) {
    if (room) {
      const fits = letters.map(({ box }) => box.left > room.left - 1 && box.right < room.right + 1)
      const [first, last] = [fits.indexOf(true), fits.lastIndexOf(true)]
      if (first > 0) letters[first].segment = "…"
      if (last >= 0 && last < fits.length - 1) letters[last].segment = "…"
      letters = letters.filter((_, i) => fits[i])
    }
    const inked = letters.filter(({ segment }) => segment.trim()).map(({ box }) => box)
    if (!inked.length) continue
    const [start, end] = isUpright ? ["left", "right"] : ["top", "bottom"]
    const x = Math.min(...inked.map((box) => box[start]))
    const y = isUpright ? inked[0].y + inked[0].height * above / (above + below) : above - inked[0].right
    addText(group, letters.map(({ segment }) => segment).join("").trim(), {
      x, y, ...type, transform: isUpright ? null : "rotate(90)",
      // The width holds in a viewer that lacks the font.
      textLength: Math.max(...inked.map((box) => box[end])) - x, lengthAdjust: "spacingAndGlyphs",
    })
  }
}

// A symbol's box is that of its ink, so a stretched sum or bracket is scaled to fill it.
function copySymbol(group, element, style, box) {
  const [letters, type] = [element.textContent.trim(), typeOf(style)]
  const text = style.textTransform == "math-auto" ? mathItalic(letters) : letters
  const { actualBoundingBoxAscent: above, actualBoundingBoxDescent: below, width } = ruler.measureText(text)
  if (!width || above + below <= 0) return
  const stretch = box.height / (above + below)
  const scale = `scale(${rounded(Math.min(box.width / width, stretch))} ${rounded(stretch)})`
  const transform = `translate(${box.x + box.width / 2} ${box.y + above * stretch}) ${scale}`
  addText(group, text, { ...type, "text-anchor": "middle", transform })
}

// What the browser draws for an element by itself.
const CONTENTS = {
  canvas(group, canvas, style, box) {
    if (!canvas.paintOn) return canvas.width && canvas.height && addPicture(group, canvas, box, style.imageRendering == "auto")
    const plot = add(clipped(group, "rect", boxOf(box)), "g", { transform: `translate(${box.x} ${box.y})` })
    canvas.paintOn(new SvgContext(plot))
  },
  img(group, image, style, box) {
    if (!image.naturalWidth) return
    let { x, y, width, height } = boxOf(box, image.clientLeft)
    if (style.objectFit == "contain") {
      const scale = Math.min(width / image.naturalWidth, height / image.naturalHeight)
      const [across, down] = [scale * image.naturalWidth, scale * image.naturalHeight]
      ;[x, y, width, height] = [x + (width - across) / 2, y + (height - down) / 2, across, down]
    }
    addPicture(group, image, { x, y, width, height }, style.imageRendering == "auto")
  },
  input(group, input, style, { x, y, width, height }) {
    if (input.type != "range") return
    const cx = x + 7 + (width - 14) * ((input.value - input.min) / (input.max - input.min) || 0)
    add(group, "path", { d: `M${x} ${y + height / 2}h${width}`, ...lineLook("#8886", 4) })
    add(group, "circle", { cx, cy: y + height / 2, r: 7, fill: "#0072b2" })
  },
  mfrac(group, fraction, style, box) {
    const [over, under] = [...fraction.children].map((part) => part.getBoundingClientRect())
    add(group, "path", { d: `M${box.x} ${(over.bottom + under.top) / 2}h${box.width}`, ...lineLook(style.color, 1) })
  },
  msqrt(group, root, style, { x, y, right, bottom, height }) {
    const inner = root.firstElementChild.getBoundingClientRect().x
    const d = `M${x} ${y + 0.6 * height}L${(x + inner) / 2} ${bottom}L${inner} ${y + 1}H${right}`
    add(group, "path", { d, ...lineLook(style.color, 1) })
  },
  mi: copySymbol,
  mo: copySymbol,
}

// A pseudo-element cannot be measured, so a real one stands in for it for a moment.
function copyPseudo(group, element, which) {
  const style = getComputedStyle(element, which)
  if (!style.content.startsWith('"') || style.display == "none") return
  const twin = Object.assign(document.createElement("span"), { textContent: style.content.slice(1, -1) })
  for (const name of style) twin.style.setProperty(name, style.getPropertyValue(name))
  const rule = Object.assign(document.createElement("style"), { textContent: `[data-copied]${which} { display: none !important; }` })
  twin.append(rule)
  element.toggleAttribute("data-copied")
  element[which == "::before" ? "prepend" : "append"](twin)
  copyElement(group, twin)
  twin.remove()
  element.toggleAttribute("data-copied")
}

// Makes one text of a sentence that the glossary's terms divide. Returns the undoing.
function joinTerms(element) {
  if (!element.querySelector(":scope > .glossed")) return
  const own = [...element.childNodes]
  element.replaceChildren(...own.map((node) => (node.className == "hint" ? node : node.textContent)))
  element.normalize()
  return () => element.replaceChildren(...own)
}

// Some viewers ignore textLength, and in a wider font a title would run into its caption.
// So texts that follow each other on a line become one text, unless a legend's marker is between.
function joinLines(group) {
  const number = (text, name) => +text.getAttribute(name)
  let line = null
  for (const part of group.querySelectorAll("text, path, rect")) {
    const follows = line && part.localName == "text" && Math.abs(number(part, "y") - number(line, "y")) < 2
    if (!follows) {
      line = part.localName == "text" && !part.parentNode.hasAttribute("opacity") ? part : null
      continue
    }
    const look = ["fill", "font-size", "font-weight", "font-style"].map((name) => [name, part.getAttribute(name) ?? "normal"])
    const [start, x] = [number(line, "x"), number(part, "x")]
    const dx = x - start - number(line, "textLength")
    add(line, "tspan", { dx, ...Object.fromEntries(look), "fill-opacity": part.parentNode.getAttribute("opacity") }).textContent = part.textContent
    line.setAttribute("textLength", rounded(x + number(part, "textLength") - start))
    part.remove()
  }
}

function copyElement(parent, element, room) {
  const style = getComputedStyle(element)
  const isUnseen = style.display == "none" || style.visibility != "visible" || style.opacity == 0
  if (isUnseen || style.clipPath == "inset(50%)" || element.matches(LEFT_OUT)) return
  let group = style.opacity < 1 ? add(parent, "g", { opacity: style.opacity }) : parent
  if (style.transform != "none" || style.rotate != "none") {  // measured straight, and then turned
    const [own, turn] = [element.style.cssText, new DOMMatrix(style.transform)]
    turn.preMultiplySelf(new DOMMatrix().rotate(parseFloat(style.rotate) || 0))
    element.style.cssText += "; transform: none !important; rotate: none !important; transition: none"
    const { x, y } = element.getBoundingClientRect()
    const [across, down] = style.transformOrigin.split(" ").map(parseFloat)
    const transform = new DOMMatrix().translate(x + across, y + down).multiply(turn).translate(-x - across, -y - down)
    if (style.transform == "none") copyElement(add(parent, "g", { transform }), element, room)
    element.style.cssText = own
    return
  }
  const box = element.getBoundingClientRect()
  group = cutToShape(group, style, box)
  copyFrame(group, style, box)
  if (style.overflow != "visible" && style.display != "inline" && element.childNodes.length) {
    group = clipped(group, "rect", boxOf(box, element.clientLeft))
  }
  if (style.textOverflow == "ellipsis" && element.scrollWidth > element.clientWidth) room = box
  if (element.matches(".text")) group = add(group, "g")
  CONTENTS[element.localName]?.(group, element, style, box)
  if (element.matches("mi, mo")) return
  copyPseudo(group, element, "::before")
  const restore = joinTerms(element)
  for (const node of [...(element.shadowRoot ?? element).childNodes]) {
    if (node.nodeType == Node.TEXT_NODE) copyText(group, node, style, room)
    else if (node.nodeType == Node.ELEMENT_NODE) copyElement(group, node, room)
  }
  restore?.()
  if (element.matches(".text")) joinLines(group)
  copyPseudo(group, element, "::after")
}

// `paper` is the colour behind the card.
function snapshot(card, title, paper) {
  const svg = add(new DocumentFragment(), "svg")
  const box = boxOf(card.getBoundingClientRect())
  const [width, height] = [box.width, box.height].map(Math.ceil)
  for (const [name, value] of Object.entries({ width, height, viewBox: `0 0 ${width} ${height}` })) svg.setAttribute(name, value)
  svg.setAttributeNS("http://www.w3.org/XML/1998/namespace", "xml:space", "preserve")
  add(svg, "title").textContent = title
  add(svg, "rect", { width, height, ...colored("fill", paper) })
  const group = add(svg, "g", { transform: `translate(${-box.x} ${-box.y})` })
  for (const part of card.shadowRoot.children) copyElement(group, part)
  return new Blob([new XMLSerializer().serializeToString(svg)], { type: "image/svg+xml" })
}

async function asPng(svg) {
  const image = Object.assign(new Image(), { src: URL.createObjectURL(svg) })
  await image.decode().finally(() => URL.revokeObjectURL(image.src))
  const canvas = new OffscreenCanvas(SHARPNESS * image.width, SHARPNESS * image.height)
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height)
  return canvas.convertToBlob()
}
