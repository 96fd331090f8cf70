// Carries a plot's points and cells from one scene to the next. Only the picture is in between:
// axes, tips and saved figures always come from the scene that was sent.

// Between two pictures. On two cores each is taken from training, so they come at a film's rate.
const HAS_SPARE_CORES = navigator.hardwareConcurrency > 2
const STEP_MS = HAS_SPARE_CORES ? 16 : 40
const SCREEN_MS = 16
const LONE_MS = 200  // for a scene that comes out of rhythm, as after a click on Step
const LONGEST_MS = 1200

const stillness = matchMedia("(prefers-reduced-motion: reduce)")
const areSame = (a, b) => a.length == b.length && a.every((value, i) => value == b[i])

function mixed(from, to, share) {
  if (typeof to == "number") return from + (to - from) * share
  const values = new to.constructor(to.length)
  for (let i = 0; i < values.length; i++) values[i] = from[i] + (to[i] - from[i]) * share
  return values
}

// The fields that glide, if both layers show the same samples or the same cells.
function glidingFields(from, to) {
  if (from?.kind != to.kind) return []
  if (to.kind == "points" && areSame(from.groups, to.groups)) return ["x", "y"]
  if (to.kind == "ring") return ["x", "y"]
  const isSameGrid = to.kind == "image" && ["shape", "x", "y", "palette"].every((key) => areSame(from[key], to[key]))
  return isSameGrid ? ["levels"] : []
}

function between(from, to, share) {
  const layers = to.layers.map((layer, i) => {
    const start = from.layers[i]
    const fields = glidingFields(start, layer).map((name) => [name, mixed(start[name], layer[name], share)])
    return { ...layer, ...Object.fromEntries(fields) }
  })
  return { ...to, layers }
}

class Glide {
  #from
  #to
  #shown
  #arrived = -Infinity
  #gap = Infinity
  #duration = 0

  get isMoving() { return this.#shown != this.#to }

  // How long to wait before asking for the next animation frame.
  get pause() { return STEP_MS - SCREEN_MS }

  // At a steady pace a glide lasts until the next scene is due, so that the motion never stops.
  aim(scene, now) {
    const gap = now - this.#arrived
    const isSteady = gap < LONGEST_MS && Math.abs(gap - this.#gap) < gap / 3
    // Faster scenes are a film already. And a glide is not worth real frames, unless they are few.
    const slowsTraining = globalThis.histolearnIsFlatOut && !HAS_SPARE_CORES
    const hasRoom = Math.min(gap, this.#gap) >= (slowsTraining ? LONE_MS : 2 * STEP_MS)
    const canGlide = scene.glides && hasRoom && this.#shown && !stillness.matches
      && scene.layers.length && glidingFields(this.#shown.layers[0], scene.layers[0]).length
    this.#duration = !canGlide ? 0 : isSteady ? gap : Math.min(gap, LONE_MS)
    ;[this.#from, this.#to, this.#arrived, this.#gap] = [this.#shown, scene, now, gap]
  }

  // The picture to paint. It is one step ahead, so that a new scene shows at once.
  at(now) {
    const elapsed = now - this.#arrived + STEP_MS
    const isOver = elapsed > this.#duration - STEP_MS / 2
    this.#shown = isOver ? this.#to : between(this.#from, this.#to, elapsed / this.#duration)
    return this.#shown
  }
}
