// A map of all samples, which can be zoomed, dragged, clicked and lassoed.
const NO_CLASS = "#8a8f98"
const THUMB = 36, THUMB_CELL = 58, MARGIN = 24, SPAN = 1e6, MOST_ZOOM = 200

function isInside(x, y, outline) {
  let inside = false
  outline.forEach(([ax, ay], i) => {
    const [bx, by] = outline.at(i - 1)
    if (ay > y != by > y && x < ax + (bx - ax) * (y - ay) / (by - ay)) inside = !inside
  })
  return inside
}

// `shown` is read at each painting. `on` has image(row), tip(row), pick(row) and lasso(rows).
function sampleMap(canvas, shown, on) {
  const pen = canvas.getContext("2d")
  let width, height, frame, drag
  let zoom = 1, left = 0, top = 0, thumbs = []
  const x = (row) => left + zoom * (MARGIN + (width - 2 * MARGIN) * shown.places[2 * row] / SPAN)
  const y = (row) => top + zoom * (MARGIN + (height - 2 * MARGIN) * shown.places[2 * row + 1] / SPAN)
  const inView = (row) => x(row) > -THUMB && x(row) < width + THUMB && y(row) > -THUMB && y(row) < height + THUMB
  const allRows = () => Array.from({ length: shown.places.length / 2 }, (_, row) => row)
  const colourOf = (row) => shown.legend[shown.codes[row]]?.[1] ?? NO_CLASS
  const isPale = (row) => shown.lit && !shown.lit.has(row)
  canvas.placeOf = (row) => [x(row), y(row)]

  // One for each cell of a grid that moves with the map, and none on top of another.
  function chooseThumbs(rows) {
    const taken = new Map()
    for (const row of rows) {
      const [i, j] = [x(row) - left, y(row) - top].map((at) => Math.floor(at / THUMB_CELL))
      const keyOf = (di, dj) => (i + di) * 65536 + j + dj
      if (taken.has(keyOf(0, 0))) continue
      const touches = (other) => other !== undefined &&
        Math.max(Math.abs(x(other) - x(row)), Math.abs(y(other) - y(row))) < THUMB + 12
      const near = [-1, 0, 1].some((di) => [-1, 0, 1].some((dj) => touches(taken.get(keyOf(di, dj)))))
      if (!near) taken.set(keyOf(0, 0), row)
    }
    return [...taken.values()]
  }

  function ring(row, radius, colour, thickness) {
    pen.beginPath()
    pen.arc(x(row), y(row), radius, 0, 7)
    Object.assign(pen, { strokeStyle: colour, lineWidth: thickness })
    pen.stroke()
  }

  function paint() {
    frame = null
    ;({ clientWidth: width, clientHeight: height } = canvas)
    if (!width) return
    Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio })
    pen.scale(devicePixelRatio, devicePixelRatio)
    const rows = allRows().filter(inView), ink = getComputedStyle(canvas).color
    const size = Math.max(2.5, Math.min(8, 200 / Math.sqrt(rows.length)))
    for (const row of rows) {
      pen.globalAlpha = isPale(row) ? 0.12 : 0.8
      pen.fillStyle = colourOf(row)
      pen.fillRect(x(row) - size / 2, y(row) - size / 2, size, size)
    }
    pen.globalAlpha = 1
    thumbs = shown.hasThumbs ? chooseThumbs(rows.filter((row) => !isPale(row))) : []
    for (const row of thumbs) {
      const image = on.image(row)
      if (!image?.naturalWidth) continue
      const [w, h] = [image.naturalWidth, image.naturalHeight], side = Math.min(w, h)
      const [atX, atY] = [x(row) - THUMB / 2, y(row) - THUMB / 2]
      pen.fillStyle = colourOf(row)
      pen.fillRect(atX - 3, atY - 3, THUMB + 6, THUMB + 6)
      pen.drawImage(image, (w - side) / 2, (h - side) / 2, side, side, atX, atY, THUMB, THUMB)
    }
    const given = rows.filter((row) => shown.given.has(row) && !isPale(row))
    const radius = given.length > 300 ? size / 2 : 4.5
    for (const row of given) {
      ring(row, radius, ink, given.length > 300 ? 1 : 3)
      pen.fillStyle = colourOf(row)
      pen.fill()
    }
    for (const row of shown.ringed ?? []) ring(row, 8, ink, 1.5)
    if (shown.asked != null && shown.places.length) {
      ring(shown.asked, 11, "white", 6)
      ring(shown.asked, 11, "#c00", 3)
    }
    if (drag?.outline) {
      pen.beginPath()
      for (const point of drag.outline) pen.lineTo(...point)
      pen.closePath()
      Object.assign(pen, { strokeStyle: ink, lineWidth: 1.5 })
      pen.stroke()
    }
  }
  const draw = () => { frame ??= requestAnimationFrame(paint) }

  function move(toLeft, toTop) {
    left = Math.min(width / 2, Math.max(width / 2 - zoom * width, toLeft))
    top = Math.min(height / 2, Math.max(height / 2 - zoom * height, toTop))
    draw()
  }

  function zoomBy(factor, atX = width / 2, atY = height / 2) {
    const step = Math.min(MOST_ZOOM, Math.max(1, zoom * factor)) / zoom
    zoom *= step
    if (zoom < 1.001) move(0, 0)
    else move(atX - step * (atX - left), atY - step * (atY - top))
  }

  function rowAt({ offsetX, offsetY }) {
    const apart = (row) => Math.max(Math.abs(x(row) - offsetX), Math.abs(y(row) - offsetY))
    const thumb = thumbs.find((row) => apart(row) <= THUMB / 2)
    const nearest = thumb ?? allRows().reduce((best, row) => apart(row) < apart(best) ? row : best, 0)
    return apart(nearest) <= THUMB / 2 ? nearest : null
  }

  canvas.addEventListener("wheel", (event) => {
    event.preventDefault()
    zoomBy(Math.exp(-event.deltaY / 400), event.offsetX, event.offsetY)
  }, { passive: false })
  canvas.addEventListener("pointerdown", (event) => {
    if (event.button) return
    const start = [event.offsetX, event.offsetY]
    drag = { start, left, top, outline: shown.isLasso || event.shiftKey ? [start] : null }
    canvas.setPointerCapture(event.pointerId)
  })
  canvas.addEventListener("pointermove", (event) => {
    if (!drag) return on.tip(rowAt(event))
    const [dx, dy] = [event.offsetX - drag.start[0], event.offsetY - drag.start[1]]
    drag.hasMoved ||= Math.hypot(dx, dy) > 4
    if (drag.outline) drag.outline.push([event.offsetX, event.offsetY])
    else if (drag.hasMoved) move(drag.left + dx, drag.top + dy)
    draw()
  })
  canvas.addEventListener("pointerup", (event) => {
    if (!drag) return
    const { hasMoved, outline } = drag
    drag = null
    if (hasMoved && outline) on.lasso(allRows().filter((row) => isInside(x(row), y(row), outline)))
    else if (!hasMoved && rowAt(event) != null) on.pick(rowAt(event))
    draw()
  })
  canvas.addEventListener("pointercancel", () => { drag = null })
  new ResizeObserver(draw).observe(canvas)
  return { draw, zoomBy }
}

