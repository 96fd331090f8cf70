// The pointer and the life cycle of a plot. scene.js and glide.js are put in front of this file.

function nearestIndex(count, gap) {
  let best = 0
  for (let i = 1; i < count; i++) if (gap(i) < gap(best)) best = i
  return best
}

// What lies under the pointer: lines of text, and perhaps a picture.
function describe(scene, { sx, sy }, names, px, py) {
  const [x, y] = [sx.invert(px), sy.invert(py)]
  const lines = []
  for (const layer of scene.layers) {
    if (layer.kind == "image") {
      const [row, column] = [[y, layer.y], [x, layer.x]].map(([at, [from, to]], axis) =>
        Math.floor((at - from) / (to - from) * layer.shape[axis]))
      if (row < 0 || column < 0 || row >= layer.shape[0] || column >= layer.shape[1]) continue
      const [low, high] = layer.values
      const value = low + layer.levels[row * layer.shape[1] + column] / 65535 * (high - low)
      const shown = brief(Math.abs(value) < (high - low) / 65535 ? 0 : value, 3)
      const bin = layer.order?.[Math.round(x)] ?? Math.round(x)
      const from = names.columns?.[bin] ?? `column ${bin}`
      const to = names.rows?.[Math.round(y)] ?? `row ${Math.round(y)}`
      const text = layer.plain ? shown : `${from} → ${to}: ${layer.pooled ? "up to " : ""}${shown}`
      return { lines: [text], picture: names.pictures?.[bin] }
    }
    if (layer.kind == "points" && layer.x.length) {
      const gap = (i) => Math.hypot(sx(layer.x[i]) - px, sy(layer.y[i]) - py)
      const i = nearestIndex(layer.x.length, gap)
      if (gap(i) < 10) return { lines: [layer.looks[layer.groups[i]][2]] }
    }
    if (layer.kind == "line" && layer.name && layer.x.length) {
      const i = nearestIndex(layer.x.length, (j) => Math.abs(layer.x[j] - x))
      if (!lines.length) lines.push(`${scene.x_label}: ${scene.x_ticks?.[i] ?? brief(layer.x[i])}`)
      lines.push(`${layer.name}: ${brief(layer.y[i], 3)}`)
    }
  }
  return { lines }
}

// Scale a range about a point and shift it, staying within its bounds.
function moved([a, b], bounds, about, factor, shift) {
  const [low, high] = [Math.min(...bounds), Math.max(...bounds)]
  const width = Math.min(high - low, Math.max(2, Math.abs(b - a) * factor))
  const start = about - (about - Math.min(a, b)) * width / Math.abs(b - a) + shift
  const from = Math.max(low, Math.min(high - width, start))
  return a < b ? [from, from + width] : [from + width, from]
}

export function render({ model, el }) {
  const [canvas, tip] = ["canvas", "div"].map((tag) => el.appendChild(document.createElement(tag)))
  canvas.setAttribute("role", "img")
  canvas.setAttribute("aria-label", model.label)
  Object.assign(tip, { className: "tip", hidden: true })
  let scene, frame, look, pointer, grip, zoom, requested, nextStep
  const glide = new Glide()
  let names = JSON.parse(model.names)

  const showTip = () => {
    const { lines, picture } = pointer ? describe(scene, frame, names, ...pointer) : { lines: [] }
    if (tip.hidden != !lines.length) tip.hidden = !lines.length
    if (tip.hidden) return
    const image = picture ? [Object.assign(new Image(), { src: picture, alt: "" })] : []
    tip.replaceChildren(...image, lines.join("\n"))
    const [x, y] = [pointer[0] > frame.width / 2, pointer[1] > frame.height / 2]
      .map((far, axis) => `calc(${pointer[axis]}px ${far ? "- 100% - 10px" : "+ 14px"})`)
    tip.style.transform = `translate(${x}, ${y})`
  }
  const measure = () => {
    const style = getComputedStyle(canvas)
    return {
      width: el.clientWidth, height: el.clientHeight, em: parseFloat(style.fontSize),
      font: style.fontFamily, ink: style.color, muted: style.outlineColor, paper: style.caretColor,
    }
  }
  const paint = () => {
    requested = false
    clearTimeout(nextStep)
    if (!model.scene) return
    if (!look?.width || !look.height) look = measure()
    if (!look.width || !look.height) return
    scene ??= parseScene(model.scene)
    const [now, isNew] = [performance.now(), scene != canvas.scene]
    if (isNew) glide.aim(scene, now)
    frame = paintScene(canvas, { ...glide.at(now), ...zoom }, look)
    const sent = [{ ...scene, ...zoom }, look]
    const paintOn = (surface) => paintScene(surface, ...sent)  // snapshot.js brings one of SVG
    Object.assign(canvas, { scene, frame, paintOn, isGliding: glide.isMoving })
    if (isNew) canvas.paints = (canvas.paints ?? 0) + 1
    if (glide.isMoving) nextStep = setTimeout(repaint, glide.pause)
    showTip()
  }
  const repaint = () => { requested ||= requestAnimationFrame(paint) }
  // Reading styles is slow, so it is done only when the size or the theme changes.
  const restyle = () => { look = null; repaint() }
  const sizes = new ResizeObserver(restyle)
  // JupyterLab hides its whole page until the next frame to change the theme.
  const themes = new MutationObserver(() => requestAnimationFrame(restyle))
  sizes.observe(el)
  themes.observe(document.body, { attributeFilter: ["data-jp-theme-name"] })
  canvas.addEventListener("transitionend", restyle)
  canvas.addEventListener("contextrestored", restyle)
  document.fonts.ready.then(restyle)
  model.on("remove", () => { sizes.disconnect(); themes.disconnect() })
  model.on("scene", () => { scene = null; repaint() })
  model.on("names", () => { names = JSON.parse(model.names) })

  let zoomTimer
  const zoomTo = (window) => {
    zoom = window  // until the server's scene for it has had time to arrive
    clearTimeout(zoomTimer)
    zoomTimer = setTimeout(() => { zoom = null; repaint() }, 1500)
    model.send_msg({ zoom: window })
    repaint()
  }
  const transform = (at, factor, shift) => {
    const { x, y } = zoom ?? scene
    zoomTo({
      x: moved(x, scene.bounds.x, at[0], factor, shift[0]),
      y: moved(y, scene.bounds.y, at[1], factor, shift[1]),
    })
  }
  const on = (type, handle) => canvas.addEventListener(type, (event) => {
    if (!frame) return
    scene ??= parseScene(model.scene)
    handle(event, [frame.sx.invert(event.offsetX), frame.sy.invert(event.offsetY)])
  }, { passive: false })
  on("pointerdown", (event, at) => {
    grip = [event.offsetX, event.offsetY]
    canvas.setPointerCapture(event.pointerId)
    model.send_msg({ press: at })
  })
  on("pointerup", () => { grip = null })
  on("pointercancel", () => { grip = null })
  on("pointermove", (event, at) => {
    pointer = [event.offsetX, event.offsetY]
    if (grip && scene.bounds) {
      transform(at, 1, [frame.sx.invert(grip[0]) - at[0], frame.sy.invert(grip[1]) - at[1]])
    } else if (grip) model.send_msg({ press: at })
    grip &&= pointer
    showTip()
  })
  on("pointerleave", () => { pointer = null; showTip() })
  on("dblclick", () => scene.bounds && zoomTo(scene.bounds))
  on("wheel", (event, at) => {
    if (!scene.bounds) return
    event.preventDefault()
    transform(at, 2 ** (event.deltaY / 360), [0, 0])
  })
}
