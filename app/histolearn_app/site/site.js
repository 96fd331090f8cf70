// The site's pages: which recording is open, and which of its shots is on screen.
// COURSE, widgets/standalone.js and parts.js are put in front of this file.

const RUN_MILLISECONDS = 3500
const LONGEST_SHOT_MILLISECONDS = 400
const recordings = new Map()
const answers = new Map()  // by lesson and page, the choices whose results were seen
let leavePage = () => {}

function load(file) {
  const arrival = () => new Promise((resolve, reject) => {
    const script = Object.assign(document.createElement("script"), { src: file, onerror: reject })
    script.onload = () => resolve(script.recording)
    document.head.append(script)
  })
  const unpack = (text) => {
    const letters = atob(text)
    const bytes = new Uint8Array(letters.length).map((_, i) => letters.charCodeAt(i))
    return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json()
  }
  if (!recordings.has(file)) recordings.set(file, arrival().then(unpack))
  return recordings.get(file)
}

function whatWorks(page) {
  const takes = [page.before, page.main].filter(Boolean)
  const gestures = takes.flatMap((take) => take.gestures)
  const works = [
    takes.some((take) => take.shots.length > 1) && "play and scrub the run",
    page.sliders.length && "move these sliders",
    gestures.some((shot) => shot.drags !== null) && "drag the point through recorded positions",
    takes.some((take) => take.clicks.Heatmap) && "click a row of the matrix",
    takes.some((take) => take.clicks.Confusions) && "click a cell of the confusions",
    gestures.length > takes.length && "use the panels' buttons",
  ].filter(Boolean)
  return works.length ? `Here you can ${new Intl.ListFormat("en-GB").format(works)}.` : ""
}

function slidersRule(count, isTried) {
  if (count == 0) return ""
  if (!isTried) return "The sliders come after Try it."
  const rule = "Each stop is another run, which Play shows from its start."
  return count == 1 ? rule : `${rule} One slider moves at a time: the others go back to their start.`
}

// Plays one page, and returns the function that ends it. `turn` takes the card's ways out.
function openPage(page, values, turn) {
  let take, card
  let gesture = null  // the shot that a button led to
  let dragged = null  // the board that a drag led to
  const answered = answers.get(page.card?.name) ?? {}
  answers.set(page.card?.name, answered)
  let chosen = answered[page.card?.number] ?? -1
  let isTried = !page.before
  let wasTold = false

  const player = new Player(show, () => { gesture = dragged = null })
  const isAtRest = () => player.index == take.rest
  // The shot from which buttons and drags were recorded, if that is the one on screen.
  const anchor = () => gesture ?? (isAtRest() ? take.gestures?.[0] : null)
  const reel = {
    values,
    hasButton: (label) => take.gestures?.some((shot) => Object.hasOwn(shot.moves, label)),
    canPress: (label) => Object.hasOwn(anchor()?.moves ?? {}, label),
    press(label) {
      gesture = take.gestures[anchor().moves[label]]
      dragged = null
      player.pause()
    },
    click(label, message) {
      const { gesture: name, places, keeps_result } = take.clicks?.[label] ?? {}
      const [x, y] = message?.[name] ?? []
      // Each place is the left end of what it stands for.
      const found = places?.findLast((place) => Math.abs(place[1] - y) <= 0.5 && place[0] <= x)
      if (!found) return
      const board = found[2]
      player.index = take.rest
      dragged = null
      gesture = take.gestures.find((shot) => shot.board == board) ?? { ...take.shots[take.rest], board, keeps_result }
      player.pause()
      if (label == "Confusions") findPart(byId("board"), ".retrieval")?.scrollIntoView({ block: "nearest" })
    },
    drag([x, y]) {
      const gap = (drag) => Math.hypot(drag[0] - x, drag[1] - y)
      const drags = values[anchor()?.drags]  // each is [x, y, board]
      const nearest = drags?.reduce((best, drag) => (gap(drag) < gap(best) ? drag : best))
      dragged = nearest?.[2]
      show()
    },
  }

  function stage() {
    if (!isTried && page.card.number in answered) return ["past", "You have answered this page."]
    if (!isTried) return [chosen < 0 ? "asking" : "chosen", ""]
    const board = dragged ?? (gesture ?? take.shots[player.index]).board
    const isKept = (gesture?.keeps_result ?? true) && (dragged == null || take.gestures[0].drag_keeps_result)
    if (take == page.main && isAtRest() && (isKept || board == take.shots[take.rest].board)) {
      wasTold = true
      if (page.card?.quiz && !page.fault) answered[page.card.number] = chosen
      return page.fault ? ["void", `This page's test did not take effect, as its ${page.fault}`] : ["told", ""]
    }
    if (wasTold) return ["past", "The screen has moved on from this result."]
    if (take != page.main || !take.rest) return ["stopped", "This is not the test's run. This brings it back."]
    return ["running", player.isPlaying ? "The explanation comes at the end of the run." : "Press Play to reach the result."]
  }

  function show() {
    const shot = gesture ?? take.shots[player.index]
    reel.lacksPress = false
    showParts(byId("board"), [dragged ?? shot.board], reel)
    byId("limit").hidden = !reel.lacksPress || player.isPlaying
    byId("limit").firstElementChild.textContent = anchor()
      ? "The recording goes no further with the greyed buttons."
      : `The greyed buttons were recorded from iteration ${take.shots[take.rest].iteration} only.`
    byId("transport").hidden = take.shots.length == 1
    player.showControls(shot)
    const [now, note] = stage()
    card?.set({ stage: now, note, chosen })
  }

  function begin(next, fromStart) {
    take = next
    const steps = take.shots.length - 1
    player.load(take.shots, Math.min(LONGEST_SHOT_MILLISECONDS, RUN_MILLISECONDS / steps))
    if (fromStart && take.rest > 0 && !prefersStillness()) player.play()
    else player.seek(take.rest)
  }

  // The other sliders go back to their start, since only one differs in any recorded run.
  const placeSliders = (moved, stop) => sliders.forEach((slider, i) =>
    slider.set({ value: i == moved ? stop : page.sliders[i].value, disabled: !isTried }))
  const sliders = page.sliders.map((slider, i) =>
    control(byId("sliders"), "Slider", { ...slider, readout: "", scope: "" }, ({ stop }) => {
      placeSliders(i, stop)
      begin(slider.takes[slider.stops.indexOf(stop)] ?? page.main, false)
    }))
  const showSliders = () => {
    placeSliders()
    byId("sliders").hidden = !isTried
    byId("rule").textContent = slidersRule(sliders.length, isTried)
    byId("works").textContent = whatWorks(isTried ? page : { ...page, sliders: [] })
  }

  function act(action) {
    const [now] = stage()
    if (typeof action == "number") {
      chosen = action
      show()
    } else if (action != "try") turn(action)
    else if (["chosen", "stopped", "past"].includes(now)) {
      isTried = true
      wasTold = false
      showSliders()
      begin(page.main, page.trains)
    }
  }

  byId("card").hidden = !page.card
  if (page.card) card = control(byId("card"), "LessonCard", { content: page.card, stage: "asking", note: "", chosen }, act)
  byId("about").textContent = page.about ?? ""
  byId("reset").onclick = () => player.seek(0)
  byId("rejoin").onclick = () => player.seek(take.rest)
  byId("step").onclick = () => player.seek(player.index + 1)
  showSliders()
  begin(page.before ?? page.main, true)
  card?.el.querySelector("h2").focus({ preventScroll: true })
  return () => {
    player.stop()
    showParts(byId("board"), [], reel)
    for (const id of ["card", "sliders"]) byId(id).replaceChildren()
  }
}

const addressOf = (lesson, page = 1) => (lesson ? `${new URLSearchParams({ lesson: lesson.name, page })}` : "")

async function followAddress() {
  const { hash } = location
  const asked = new URLSearchParams(hash.slice(1))
  const lesson = COURSE.lessons.find(({ name }) => name == asked.get("lesson"))
  const wanted = asked.has("playground") ? COURSE.playground : lesson
  leavePage()
  leavePage = () => {}
  byId("contents").hidden = Boolean(wanted)
  byId("player").hidden = true
  byId("status").textContent = wanted ? "Loading the recording…" : asked.has("lesson") ? "This site has no such lesson." : ""
  document.title = wanted ? `${wanted.title ?? "Playground"} · histolearn` : "histolearn"
  scrollTo(0, 0)
  byId("contents").querySelectorAll("li a").forEach((link, i) => {
    const { name, count } = COURSE.lessons[i]
    link.querySelector("small").textContent = progressText(name, count)
    link.onclick = () => { answers.delete(name) }  // a lesson that is started anew asks anew
  })
  if (!wanted) return
  const recording = await load(wanted.file).catch(() => void recordings.delete(wanted.file))
  if (location.hash != hash) return
  byId("status").textContent = recording ? ""
    : `${wanted.file} could not be read. Reload the page. On a disk, keep the whole folder together, unzipped.`
  if (!recording) return
  const { contents: pages, values } = recording
  const number = Math.max(1, Math.min(pages.length, parseInt(asked.get("page")) || 1))
  const onward = number < pages.length ? addressOf(lesson, number + 1)
    : addressOf(COURSE.lessons[COURSE.lessons.indexOf(lesson) + 1])
  const ways = { leave: "", back: addressOf(lesson, number - 1), next: onward }
  leavePage()
  byId("player").hidden = false
  leavePage = openPage(pages[number - 1], values, (action) => { location.hash = ways[action] })
}

for (const id of ["projector", "dark"]) {
  byId(id).onclick = () => { byId(id).ariaPressed = document.documentElement.classList.toggle(id) }
}
if (matchMedia("(prefers-color-scheme: dark)").matches) byId("dark").click()
addEventListener("hashchange", followAddress)
followAddress()
