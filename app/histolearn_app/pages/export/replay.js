// The replay's layout, keys and theme. widgets/standalone.js is put in front of this file.

const SHOT_MILLISECONDS = 130
const shots = JSON.parse(byId("shots").textContent)

const add = (parent, tag, className) =>
  parent.appendChild(Object.assign(document.createElement(tag), { className }))
const mountText = (el) => mount(el, "Text", { spans: [] })

const headline = mountText(byId("headline"))
const about = mountText(byId("about"))
const cards = shots[0].cards.map(({ name, title }) => {
  const section = add(document.querySelector("main"), "section", name)
  const [label] = title[0]
  return {
    title: mountText(add(section, "div", "text")),
    legend: mountText(add(section, "div", "text")),
    plot: mount(add(section, "div", "area"), "Plot", { label, names: "{}", scene: "" }),
  }
})

function show() {
  const shot = shots[player.index]
  headline.set({ spans: shot.headline })
  about.set({ spans: [[shot.about, "title", ""], [shot.settings, "aside line", ""]] })
  shot.cards.forEach(({ title, legend, scene }, i) => {
    cards[i].title.set({ spans: title })
    cards[i].legend.set({ spans: legend })
    cards[i].plot.set({ scene })
  })
  player.showControls(shot)
}

const player = new Player(show)
player.load(shots, SHOT_MILLISECONDS)
byId("play").disabled = byId("timeline").disabled = shots.length == 1

const KEYS = {
  " ": () => player.toggle(),
  ArrowLeft: () => player.seek(player.index - 1),
  ArrowRight: () => player.seek(player.index + 1),
  Home: () => player.seek(0),
  End: () => player.seek(player.last),
}
addEventListener("keydown", (event) => {
  const pressesButton = event.key == " " && event.target instanceof HTMLButtonElement
  if (!KEYS[event.key] || pressesButton || event.altKey || event.ctrlKey || event.metaKey) return
  event.preventDefault()
  KEYS[event.key]()
})

function darken(dark) {
  document.documentElement.classList.toggle("dark", dark)
  byId("theme").textContent = dark ? "Light" : "Dark"
}
byId("theme").onclick = () => darken(byId("theme").textContent == "Dark")
const asked = location.hash.slice(1)
darken(asked == "dark" || (asked != "light" && matchMedia("(prefers-color-scheme: dark)").matches))

if (prefersStillness()) player.seek(player.last)
else {
  player.seek(0)
  // A slide deck loads all its frames at once, so wait until this one is on screen.
  const watcher = new IntersectionObserver((entries) => {
    if (!entries.some((entry) => entry.isIntersecting)) return
    watcher.disconnect()
    if (!player.isPlaying && player.index == 0) player.play()
  })
  watcher.observe(document.body)
}
