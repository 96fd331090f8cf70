// Paints a scene (see scene.py) on a canvas. It knows nothing of Panel.

const ARRAYS = { f4: Float32Array, u1: Uint8Array, u2: Uint16Array, u4: Uint32Array }
const DASHES = { dashed: [7, 4], dotted: [2, 4] }
const CORNERS = {
  triangle: [[0, -1.25], [1.15, 0.9], [-1.15, 0.9]],
  square: [[-0.9, -0.9], [0.9, -0.9], [0.9, 0.9], [-0.9, 0.9]],
  diamond: [[0, -1.3], [1, 0], [0, 1.3], [-1, 0]],
}

function fromBase64(text) {
  if (Uint8Array.fromBase64) return Uint8Array.fromBase64(text)
  const raw = atob(text)
  const bytes = new Uint8Array(raw.length)
  for (let i = 0; i < raw.length; i++) bytes[i] = raw.charCodeAt(i)
  return bytes
}

// The levels of all cells, from those of the cells whose bit is set.
function allLevels({ levels, filled, shape: [rows, columns] }) {
  const all = new Uint16Array(rows * columns)
  for (let i = 0, next = 0; i < all.length; i++) if (filled[i >> 3] >> (i & 7) & 1) all[i] = levels[next++]
  return all
}

function parseScene(text) {
  const scene = JSON.parse(text)
  for (const layer of scene.layers) {
    for (const [name, value] of Object.entries(layer)) {
      const type = value?.constructor === Object && Object.keys(value)[0]
      if (Object.hasOwn(ARRAYS, type)) layer[name] = new ARRAYS[type](fromBase64(value[type]).buffer)
    }
    if (layer.filled) Object.assign(layer, { levels: allLevels(layer), filled: undefined })
  }
  return scene
}

function brief(value, digits = 4) {
  const rounded = +value.toPrecision(digits)
  const extreme = Math.abs(rounded) >= 1e5 || (rounded && Math.abs(rounded) < 1e-3)
  return (extreme ? rounded.toExponential().replace("+", "") : String(rounded)).replace(/^-/, "−")
}

function ticks([a, b], count, whole) {
  const [low, high] = [Math.min(a, b), Math.max(a, b)]
  const rough = Math.max((high - low) / Math.max(1, count), whole ? 1 : 0)
  const unit = 10 ** Math.floor(Math.log10(rough))
  const step = [1, 2, 5, 10].find((size) => size * unit >= rough * 0.999) * unit
  const first = Math.ceil(low / step - 1e-6)
  const length = Math.floor(high / step + 1e-6) - first + 1
  return Array.from({ length }, (_, i) => (first + i) * step)
}

function linear([a, b], from, to) {
  const scale = (value) => from + (value - a) / (b - a) * (to - from)
  scale.invert = (pixel) => a + (pixel - from) / (to - from) * (b - a)
  return scale
}

const colorTables = new Map()
function colorTable({ palette, values: [low], stretch }) {
  const key = `${palette} ${low < 0} ${stretch}`
  if (!colorTables.has(key)) {
    const stops = palette.map((hex) => [1, 3, 5].map((i) => parseInt(hex.slice(i, i + 2), 16)))
    const bytes = new Uint8ClampedArray(4096 * 4).fill(255)
    for (let i = 0; i < 4096; i++) {
      let t = i / 4095
      if (stretch && low < 0) t = 0.5 + Math.sign(t - 0.5) * Math.sqrt(Math.abs(t - 0.5) / 2)
      else if (stretch) t = Math.sqrt(t)
      const at = Math.min(stops.length - 2, Math.floor(t * (stops.length - 1)))
      const mix = t * (stops.length - 1) - at
      bytes.set(stops[at].map((channel, c) => channel + mix * (stops[at + 1][c] - channel)), 4 * i)
    }
    colorTables.set(key, new Uint32Array(bytes.buffer))
  }
  return colorTables.get(key)
}

// Pixels to fill, and a canvas to hand them over on. A plot keeps its own, since making new ones
// for each frame takes longer than filling them.
const sheets = new WeakMap()
function sheetOf(owner, use, width, height) {
  if (!sheets.has(owner)) sheets.set(owner, {})
  const own = sheets.get(owner)
  if (own[use]?.picture.width != width || own[use].picture.height != height) {
    const picture = new ImageData(width, height)
    let ctx
    const toCanvas = () => {
      ctx ??= new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true })
      ctx.putImageData(picture, 0, 0)
      return ctx.canvas
    }
    own[use] = { picture, pixels: new Uint32Array(picture.data.buffer), toCanvas }
  }
  return own[use]
}

function paintCells(ctx, use, table, levels, rows, columns, [x, y, width, height]) {
  const { pixels, toCanvas } = sheetOf(ctx, use, columns, rows)
  for (let i = 0; i < pixels.length; i++) pixels[i] = table[levels[i] >> 4]
  ctx.imageSmoothingEnabled = false
  ctx.drawImage(toCanvas(), x, y, width, height)
}

function stroke(ctx, { color, width = 1, dash }) {
  Object.assign(ctx, { strokeStyle: color, lineWidth: width, lineJoin: "round" })
  ctx.setLineDash(DASHES[dash] ?? [])
  ctx.stroke()
  ctx.setLineDash([])
}

function label(ctx, { ink, paper }, text, x, y, align) {
  Object.assign(ctx, { textAlign: align, strokeStyle: paper, lineWidth: 4, fillStyle: ink })
  ctx.strokeText(text, x, y)
  ctx.fillText(text, x, y)
}

function paintMarker(ctx, color, shape, x, y, size) {
  const radius = size / 2.7
  ctx.beginPath()
  if (CORNERS[shape]) CORNERS[shape].forEach(([dx, dy]) => ctx.lineTo(x + radius * dx, y + radius * dy))
  else ctx.arc(x, y, radius, 0, 2 * Math.PI)
  Object.assign(ctx, { fillStyle: color, globalAlpha: 0.8 }).fill()
  ctx.globalAlpha = 1
}

// A marker's pixels, as red, green, blue and opacity.
const markers = new Map()
function marker(color, shape, size) {
  const key = `${color} ${shape} ${size}`
  if (!markers.has(key)) {
    const ctx = new OffscreenCanvas(size, size).getContext("2d")
    paintMarker(ctx, color, shape, size / 2, size / 2, size)
    markers.set(key, ctx.getImageData(0, 0, size, size).data)
  }
  return markers.get(key)
}

// Lays a marker over a picture. A call to the canvas for each point would take several times as long.
function stamp({ data, width, height }, sprite, size, left, top) {
  const [first, last] = [Math.max(0, -left), Math.min(size, width - left)]
  for (let row = Math.max(0, -top); row < Math.min(size, height - top); row++) {
    for (let column = first; column < last; column++) {
      const from = 4 * (row * size + column)
      const above = sprite[from + 3]
      if (!above) continue
      const to = 4 * ((top + row) * width + left + column)
      const opacity = above + data[to + 3] * (1 - above / 255)
      const share = above / opacity
      data[to] += share * (sprite[from] - data[to])
      data[to + 1] += share * (sprite[from + 1] - data[to + 1])
      data[to + 2] += share * (sprite[from + 2] - data[to + 2])
      data[to + 3] = opacity
    }
  }
}

// The markers of some layers, on a sheet of the canvas's size.
function stamped(ctx, { sx, sy, em, ratio }, layers) {
  const sheet = sheetOf(ctx, "points", ctx.canvas.width, ctx.canvas.height)
  const { data, width, height } = sheet.picture  // each read of these leaves JavaScript
  const picture = { data, width, height }
  sheet.pixels.fill(0)
  for (const { x, y, groups, looks, size: ems = 0.7 } of layers) {
    const size = Math.round(ems * em * ratio)
    const sprites = looks.map(([color, shape]) => marker(color, shape, size))
    const snap = (pixel) => Math.round(pixel * ratio - size / 2)
    for (let i = 0; i < groups.length; i++) stamp(picture, sprites[groups[i]], size, snap(sx(x[i])), snap(sy(y[i])))
  }
  return sheet
}

const PAINTERS = {
  line(ctx, { sx, sy }, layer) {
    layer.x.forEach((x, i) => {
      ctx[Number.isFinite(layer.y[i - 1]) ? "lineTo" : "moveTo"](sx(x), sy(layer.y[i]))
    })
    if (layer.x.length == 1) ctx.arc(sx(layer.x[0]), sy(layer.y[0]), 2, 0, 2 * Math.PI)
    stroke(ctx, layer)
  },
  rule(ctx, frame, layer) {
    const { sx, sy, left, right, top, bottom, em } = frame
    const x = layer.x === null ? null : sx(layer.x)
    ctx.moveTo(...(x === null ? [left, sy(layer.y)] : [x, top]))
    ctx.lineTo(...(x === null ? [right, sy(layer.y)] : [x, bottom]))
    stroke(ctx, layer)
    if (!layer.text) return
    const side = x > (left + right) / 2 ? -1 : 1
    const y = top + em * (0.7 + 1.2 * (frame.labels++ % 4))
    label(ctx, frame, layer.text, x + 4 * side, y, side < 0 ? "right" : "left")
  },
  boxes(ctx, { sx, sy }, { left, right, low, high, color }) {
    left.forEach((x, i) => ctx.rect(sx(x), sy(low[i]), sx(right[i]) - sx(x), sy(high[i]) - sy(low[i])))
    Object.assign(ctx, { fillStyle: color }).fill()
  },
  points(ctx, frame, layer) {
    const { sx, sy, em, ratio } = frame
    const { x, y, groups, looks, size: ems = 0.7 } = layer
    if (ctx.isVector) {
      groups.forEach((group, i) => paintMarker(ctx, ...looks[group].slice(0, 2), sx(x[i]), sy(y[i]), ems * em))
      return
    }
    ctx.resetTransform()
    ctx.drawImage(stamped(ctx, frame, [layer]).toCanvas(), 0, 0)
    ctx.scale(ratio, ratio)
  },
  ring(ctx, frame, { x, y, text }) {
    const { sx, sy, em, ink, paper } = frame
    ctx.arc(sx(x), sy(y), 0.6 * em, 0, 2 * Math.PI)
    stroke(ctx, { color: paper, width: 5 })
    stroke(ctx, { color: ink, width: 2 })
    label(ctx, frame, text, sx(x), sy(y) + (sy(y) < 3 * em ? 1.4 : -1.4) * em, "center")
  },
  area(ctx, { sx, sy }, { x, y, color }) {
    x.forEach((at, i) => ctx.lineTo(sx(at), sy(y[i])))
    Object.assign(ctx, { fillStyle: color }).fill()
  },
  arrow(ctx, { sx, sy, em, ink }, { x, y }) {
    const [from, to] = [0, 1].map((i) => [sx(x[i]), sy(y[i])])
    if (Math.hypot(to[0] - from[0], to[1] - from[1]) < 2) return
    const angle = Math.atan2(from[1] - to[1], from[0] - to[0])
    const barb = (turn) => [Math.cos, Math.sin].map((f, i) => to[i] + 0.5 * em * f(angle + turn))
    for (const end of [from, barb(0.5), barb(-0.5)]) {
      ctx.moveTo(...end)
      ctx.lineTo(...to)
    }
    stroke(ctx, { color: ink, width: 2 })
  },
  note(ctx, frame, { x, y, text, align, shift, size, bold }) {
    const { sx, sy, em, font } = frame
    ctx.save()
    Object.assign(ctx, { font: `${bold ? "bold " : ""}${size * em}px ${font}`, lineJoin: "round" })
    label(ctx, frame, text, sx(x) + shift[0] * em, sy(y) - shift[1] * em, align)
    ctx.restore()
  },
  image(ctx, { sx, sy }, layer) {
    const [x, y] = [layer.x.map(sx), layer.y.map(sy)]
    const box = [x[0], y[0], x[1] - x[0], y[1] - y[0]]
    paintCells(ctx, "cells", colorTable(layer), layer.levels, ...layer.shape, box)
  },
}

const yTicks = (scene, { top, bottom, em }) => "y_label" in scene ? ticks(scene.y, (bottom - top) / (1.9 * em), scene.whole) : []

function paintGrid(ctx, scene, frame) {
  const { sy, left, right } = frame
  ctx.fillStyle = "#8883"
  for (const y of yTicks(scene, frame)) ctx.fillRect(left, Math.round(sy(y)), right - left, 1)
}

function paintAxes(ctx, scene, frame) {
  const { sx, sy, left, right, top, bottom, em, muted } = frame
  Object.assign(ctx, { fillStyle: muted, textAlign: "center" })
  if ("x_label" in scene) {
    const room = (right - left) / (3.6 * em) + 0.5
    let taken = -0.15 * em // the canvas's edge would cut a label that began before it
    for (const x of scene.x_ticks?.keys() ?? ticks(scene.x, room, scene.whole)) {
      const text = scene.x_ticks?.[x] ?? brief(x)
      const half = ctx.measureText(text).width / 2 + 0.15 * em
      if (!scene.x_ticks && sx(x) - half < taken) continue
      ctx.fillText(text, sx(x), bottom + 0.9 * em)
      taken = sx(x) + half
    }
    ctx.fillText(scene.x_label, (left + right) / 2, bottom + 2.1 * em)
  }
  if (!("y_label" in scene)) return
  ctx.rotate(-Math.PI / 2)
  ctx.fillText(scene.y_label, -(top + bottom) / 2, 0.6 * em)
  ctx.rotate(Math.PI / 2)
  ctx.textAlign = "right"
  for (const y of yTicks(scene, frame)) ctx.fillText(brief(y), left - 0.4 * em, sy(y))
}

function paintColorBar(ctx, layer, { right, top, bottom, em, muted }) {
  const ramp = Array.from({ length: 256 }, (_, i) => 65535 - 257 * i)
  paintCells(ctx, "bar", colorTable(layer), ramp, 256, 1, [right + 0.6 * em, top, 0.8 * em, bottom - top])
  Object.assign(ctx, { fillStyle: muted, textAlign: "left" })
  const scale = linear(layer.values, bottom, top)
  for (const value of ticks(layer.values, (bottom - top) / (2.2 * em))) {
    ctx.fillText(brief(value), right + 1.7 * em, scale(value))
  }
}

// Where the data lies on a plot, with its scales.
function frameOf(scene, look, heatmap) {
  const { width, height, em } = look
  let left = "y_label" in scene ? 3.9 * em : 0.5 * em
  let right = width - (heatmap ? 3.4 + 0.45 * brief(heatmap.values[0] || heatmap.values[1]).length : 1.3) * em
  let [top, bottom] = [0.7 * em, height - ("x_label" in scene ? 2.8 : 0.5) * em]
  if (scene.pad) {
    const [across, up] = scene.pad.map((ems) => ems * em)
    ;[left, right, top, bottom] = [left + across, right - across, top + up, bottom - up]
  }
  if (scene.equal) {
    const aspect = Math.abs((scene.x[1] - scene.x[0]) / (scene.y[1] - scene.y[0]))
    const dx = Math.max(0, right - left - (bottom - top) * aspect) / 2
    const dy = Math.max(0, bottom - top - (right - left) / aspect) / 2
    ;[left, right, top, bottom] = [left + dx, right - dx, top + dy, bottom - dy]
  }
  const scales = { sx: linear(scene.x, left, right), sy: linear(scene.y, bottom, top) }
  return { ...look, ...scales, left, right, top, bottom, ratio: window.devicePixelRatio, labels: 0 }
}

// Text is slow to paint, so the axes and the colour bar stay on the canvas while they hold.
const axesOn = new WeakMap()
function clearForLayers(canvas, ctx, scene, look, frame, heatmap) {
  const { left, right, top, bottom, ratio, em, font } = frame
  const { layers, ...axes } = scene
  const key = JSON.stringify([axes, ratio, heatmap?.values, heatmap?.palette, heatmap?.stretch])
  const before = axesOn.get(canvas)
  // Layers are clipped only where there is an x axis. A new `look` may mean that a font has loaded.
  const canKeep = "x_label" in scene && before?.key == key && before.look === look
  axesOn.set(canvas, { key, look })
  if (!canKeep) {
    const size = { width: Math.round(look.width * ratio), height: Math.round(look.height * ratio) }
    if (canvas.width != size.width || canvas.height != size.height) Object.assign(canvas, size)
    ctx.reset()
    ctx.scale(ratio, ratio)
    Object.assign(ctx, { font: `${em}px ${font}`, textBaseline: "middle" })
    paintAxes(ctx, scene, frame)
    if (heatmap) paintColorBar(ctx, heatmap, frame)
  }
  if (ctx.isVector || !("x_label" in scene)) return
  // Whole pixels, or an edge would keep a trace of each frame.
  const [x, y] = [left, top - 1].map((edge) => Math.floor(edge * ratio) / ratio)
  const [toX, toY] = [right, bottom + 2].map((edge) => Math.ceil(edge * ratio) / ratio)
  ctx.clearRect(x, y, toX - x, toY - y)
}

// `look` is the plot's size, font and colours. Returns the frame, with its scales.
function paintScene(canvas, scene, look) {
  const ctx = canvas.getContext("2d")
  const heatmap = scene.layers.find((layer) => layer.kind == "image")
  const frame = frameOf(scene, look, heatmap)
  const { left, right, top, bottom } = frame
  clearForLayers(canvas, ctx, scene, look, frame, heatmap)
  ctx.save()
  paintGrid(ctx, scene, frame)
  const layers = [...scene.layers]
  if ("x_label" in scene) {
    ctx.beginPath()
    ctx.rect(left, top, right - left, bottom - top + 2 * !heatmap)
    ctx.clip()
  } else if (!ctx.isVector && !heatmap && !("y_label" in scene)) {
    // Markers with nothing under them, as on the map, go straight onto the canvas.
    const lowest = []
    while (layers[0]?.kind == "points") lowest.push(layers.shift())
    if (lowest.length) ctx.putImageData(stamped(ctx, frame, lowest).picture, 0, 0)
  }
  for (const layer of layers) {
    ctx.beginPath()
    PAINTERS[layer.kind](ctx, frame, layer)
  }
  ctx.restore()
  return frame
}
