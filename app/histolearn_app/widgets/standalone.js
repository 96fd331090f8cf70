// The stand-in for Panel and the player, which the replay and the site share.
// standalone.py puts RENDERS, each component's `render` by its name, in front of this file.

const byId = (id) => document.getElementById(id)
const prefersStillness = () => matchMedia("(prefers-reduced-motion: reduce)").matches

// Runs a component's script in `el`, with a stand-in for its Panel model. `send` takes the
// component's messages. The result's `set` changes its parameters.
function mount(el, kind, values, send = () => {}) {
  const listeners = []
  const announce = (events) => {
    for (const { names, call } of listeners) {
      if (names.some((name) => events.includes(name))) call()
    }
  }
  const model = {
    ...values,
    on: (names, call) => listeners.push({ names: [names].flat(), call }),
    // As from a server, the answer comes after the script has finished with the event.
    send_msg: (message) => queueMicrotask(() => send(message)),
  }
  RENDERS[kind]({ model, el })
  const set = (now) => {
    const changed = Object.keys(now).filter((name) => model[name] !== now[name])
    Object.assign(model, now)
    announce(changed)
  }
  return { el, set, remove: () => announce(["remove"]) }
}

// Steps through a run's shots, under the page's #play, #timeline and #iteration.
// `show` draws the shot at `index`. `onMove` is called first, whenever the player goes to a shot.
class Player {
  index = 0
  #timer = null

  constructor(show, onMove = () => {}) {
    Object.assign(this, { show, onMove })
    byId("play").onclick = () => this.toggle()
    byId("timeline").oninput = () => this.seek(byId("timeline").valueAsNumber)
  }

  get last() { return this.shots.length - 1 }
  get isPlaying() { return this.#timer !== null }

  load(shots, shotMilliseconds) {
    this.stop()
    Object.assign(this, { shots, shotMilliseconds, index: 0 })
  }

  play() {
    this.stop()
    this.#timer = setInterval(() => this.#moveTo(this.index + 1), this.shotMilliseconds)
    this.#moveTo(this.index == this.last ? 0 : this.index)
  }

  pause() {
    this.stop()
    this.show()
  }

  toggle() {
    if (this.isPlaying) this.pause()
    else this.play()
  }

  seek(index) {
    this.stop()
    this.#moveTo(index)
  }

  // Unlike `pause`, this draws nothing.
  stop() {
    clearInterval(this.#timer)
    this.#timer = null
  }

  // `shot` is the one on screen, which in the site need not be the one at `index`.
  showControls(shot) {
    const place = `iteration ${shot.iteration} of ${this.shots[this.last].iteration}`
    Object.assign(byId("timeline"), { max: this.last, value: this.index })
    byId("timeline").setAttribute("aria-valuetext", place)
    byId("iteration").textContent = place
    byId("play").textContent = this.isPlaying ? "Pause" : "Play"
  }

  #moveTo(index) {
    this.index = Math.max(0, Math.min(this.last, index))
    if (this.index == this.last) this.stop()
    this.onMove()
    this.show()
  }
}
