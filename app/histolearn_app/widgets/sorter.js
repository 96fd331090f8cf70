const SORTER_COOKIE = "histolearn-answers"
const CLASS_KEYS = [..."1234567890"]
const TYPING = "select, textarea, [contenteditable], input:not([type=checkbox], [type=file])"
const MOST_IN_LEGEND = 20, MOST_MATCHES = 8, LOOKS_AT_ONCE = 60

const SORTER_HTML = `
<div class="sorting" tabindex="-1">
  <p class="busy" role="status"></p>
  <section class="ask" aria-label="Ask me">
    <h2></h2>
    <div class="asking">
      <div class="asked"></div>
      <p class="why aside"></p>
      <div class="classes"></div>
      <form class="naming">
        <input list="classes" aria-label="Name a class" maxlength="100" autocomplete="off">
        <button>Answer</button>
      </form>
    </div>
    <div class="line">
      <button class="skip">Skip <kbd>S</kbd></button><button class="undo">Undo <kbd>U</kbd></button>
      <span class="last aside"></span>
    </div>
    <p class="progress" role="status"><b class="tally"></b> <span class="trust"></span></p>
    <p class="saved aside"></p>
  </section>
  <section class="chart" aria-label="Map">
    <div class="line">
      <form class="finding"><input type="search" class="find" placeholder="Find by name" aria-label="Find by name"></form>
      <label>Colour by <select></select></label>
      <label class="pictures"><input type="checkbox" checked> Pictures</label>
      <button class="lasso" aria-pressed="false" title="Draw around samples, to label them together">Lasso</button>
      <span><button class="in" aria-label="Zoom in">+</button> <button class="out" aria-label="Zoom out">−</button></span>
    </div>
    <div class="matches line"></div>
    <div class="frame">
      <canvas role="img" aria-label="Map of all samples"></canvas>
      <form class="together line">
        <b></b>
        <input list="classes" aria-label="Class of the selected samples" placeholder="Their class" maxlength="100" required autocomplete="off">
        <label><input type="checkbox"> <span></span></label>
        <button class="filled"></button><button type="button" class="cancel">Cancel</button>
      </form>
    </div>
    <div class="legend line aside"></div>
  </section>
  <section class="like" aria-label="More like this"></section>
  <datalist id="classes"></datalist>
</div>`

// Strings among the children become text, never HTML.
function make(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties)
  node.append(...children.filter(Boolean))
  return node
}

const unpack = (text) => new Int32Array(Uint8Array.from(atob(text), (c) => c.charCodeAt(0)).buffer)
const parse = (text) => text ? JSON.parse(text) : null
const count = (n) => n.toLocaleString("en")
const swatch = (colour) => make("i", { className: "swatch", style: `background: ${colour}` })
const lookOf = ({ url, text } = {}) =>
  url ? make("img", { src: url, alt: "" }) : make("span", { className: "words" }, text)

// A class that is named by a digit has that key, or sorting digits would be a trap.
function keysFor(names) {
  const free = CLASS_KEYS.filter((key) => !names.includes(key))
  return names.map((name) => CLASS_KEYS.includes(name) ? name : free.shift())
}

// The server files answers under this secret. A cookie, unlike storage, outlives a change of port.
function lastingSecret() {
  const random = [...crypto.getRandomValues(new Uint8Array(16))]
  let secret = random.map((byte) => byte.toString(16).padStart(2, "0")).join("")
  try {
    const cookie = document.cookie.match(`(?:^|; )${SORTER_COOKIE}=(\\w+)`)?.[1]
    secret = cookie ?? localStorage.getItem(SORTER_COOKIE) ?? secret
    document.cookie = `${SORTER_COOKIE}=${secret}; path=/; max-age=34560000; SameSite=Lax`
    localStorage.setItem(SORTER_COOKIE, secret)
    return { secret, lasts: true }
  } catch {  // an embedded page may be denied both
    return { secret, lasts: false }
  }
}

export function render({ model, el }) {
  el.innerHTML = SORTER_HTML
  const $ = (selector) => el.querySelector(selector)
  const root = $(".sorting"), canvas = $("canvas"), naming = $(".naming input")
  const [groupName, overwrite] = el.querySelectorAll(".together input")
  const send = (what, details) => model.send_msg(JSON.stringify({ do: what, ...details }))
  const browser = lastingSecret()
  const shown = { places: [], codes: [], legend: [], given: new Set() }
  let samples, answers, search, colouring, selected, matches, classCodes = []
  let isWaiting = false, isFetching = false
  const images = new Map(), looks = new Map(), wanted = new Set()

  const rest = () => root.focus({ preventScroll: true })
  const classOf = (row) => {
    const name = answers?.legend[classCodes[row]]?.[0]
    return name === undefined ? "" : shown.given.has(row) ? name : `guess: ${name}`
  }

  // Pictures come a few at a time, and only those in view.
  function fetchLooks() {
    if (isFetching || !wanted.size) return
    isFetching = true
    send("looks", { rows: [...wanted].slice(-LOOKS_AT_ONCE) })
    wanted.clear()
  }
  model.on("msg:custom", (text) => {
    for (const [row, { url }] of Object.entries(JSON.parse(text))) {
      images.set(+row, Object.assign(new Image(), { src: url, onload: map.draw }))
    }
    isFetching = false
    map.draw()
  })

  const map = sampleMap(canvas, shown, {
    image(row) {
      if (!images.has(row) && !isFetching && wanted.add(row).size == 1) queueMicrotask(fetchLooks)
      return images.get(row)
    },
    tip(row) { canvas.title = row == null ? "" : `${samples.names[row]}\n${classOf(row)}`.trim() },
    pick(row) { send("search", { row }) },
    lasso: select,
  })

  // Until the next sample shows, a key would answer for one that has not been seen.
  function tell(what, details) {
    if (isWaiting) return false
    isWaiting = true
    root.ariaBusy = true
    send(what, details)
    rest()
    return true
  }
  const answer = (label) => answers?.question && tell("answer", { row: answers.question.row, label })
  const undo = () => answers?.undo && tell("undo", { key: answers.undo })
  const classNames = () => answers?.legend.map(([name]) => name) ?? []
  const areDigits = () => classNames().length && classNames().every((name) => CLASS_KEYS.includes(name))
  const bestGuess = () => {
    const chances = answers?.question?.chances ?? []
    return chances.indexOf(Math.max(...chances))
  }

  function showQuestion() {
    const { question, legend } = answers
    $(".ask h2").textContent = question ? "Which class is this?" : "There is nothing left to ask"
    $(".asking").hidden = $(".skip").disabled = !question
    $(".undo").disabled = !answers.undo
    for (const name of ["last", "tally", "trust"]) $(`.${name}`).textContent = answers[name]
    const fault = answers.fault ? `The server cannot save your answers (${answers.fault}).`
      : browser.lasts ? "" : "This browser keeps no cookies, so a reload loses your answers."
    $(".saved").classList.toggle("warning", Boolean(fault))
    $(".saved").textContent = fault ? `${fault} Download the table to keep them.`
      : "Each answer is saved at once, and comes back when this browser opens these samples again."
    $("datalist").replaceChildren(...legend.map(([value]) => make("option", { value })))
    if (!question) return
    const lines = [samples.names[question.row], ...question.facts].map((line) => make("p", {}, line))
    $(".asked").replaceChildren(lookOf(question.look), make("div", { className: "aside" }, ...lines))
    $(".why").textContent = question.is_check
      ? "A spot check: drawn at random, with the guesses hidden."
      : areDigits() ? "Press its digit, even a new one, or name another class."
      : legend.length ? "Click its class or press its key, or name a new one."
      : "Type a name for its class. The others are guessed from your answers."
    naming.placeholder = legend.length ? "New class (N)" : "Name its class"
    const best = bestGuess(), keys = keysFor(classNames())
    const buttons = legend.map(([name, colour], i) => make(
      "button",
      {
        className: i == best ? "best" : "",
        title: name,
        style: `--chance: ${100 * (question.chances[i] ?? 0)}%`,
        onclick: () => answer(name),
      },
      keys[i] && make("kbd", {}, keys[i]), swatch(colour), make("span", {}, name),
      i == best && make("kbd", { title: "The best guess" }, "Enter"),
    ))
    const list = $(".classes"), byName = (a, b) => a.title - b.title
    list.replaceChildren(...areDigits() ? [...buttons].sort(byName) : buttons)
    if (best >= 0) list.scrollTop = buttons[best].offsetTop - list.clientHeight / 2
  }

  function showColours() {
    shown.codes = colouring ? unpack(colouring.codes) : classCodes
    shown.legend = (colouring ?? answers)?.legend ?? []
    const keys = shown.legend.slice(0, MOST_IN_LEGEND)
    const more = shown.legend.length - keys.length
    $(".legend").replaceChildren(make(
      "span", { style: "display: contents" },
      ...keys.map(([name, colour]) => make("span", {}, swatch(colour), name)),
      more && make("span", {}, `and ${count(more)} more`),
      shown.given.size && make("span", {}, make("i", { className: "swatch given" }), "has a given label"),
      shown.asked != null && make("span", {}, make("i", { className: "swatch now" }), "asked now"),
    ))
    map.draw()
  }

  function showLit() {
    const found = search && [search.row, ...search.found, ...search.right].filter((row) => row != null)
    const lit = selected ?? matches
    shown.lit = lit ? new Set(lit) : null
    shown.ringed = lit?.length < 100 ? lit : found ?? []
    map.draw()
  }

  function showSelection() {
    $(".together").hidden = !selected
    if (!selected) return
    const given = selected.filter((row) => shown.given.has(row)).length
    const n = selected.length - (overwrite.checked ? 0 : given)
    $(".together b").textContent = `${count(selected.length)} selected`
    overwrite.parentNode.hidden = !given
    $(".together span").textContent = `Replace ${count(given)} given label${given == 1 ? "" : "s"}`
    Object.assign($(".together .filled"), { textContent: `Label ${count(n)}`, disabled: !n })
  }

  function select(rows) {
    selected = rows?.length ? rows : null
    overwrite.checked = selected?.length == 1
    showSelection()
    showLit()
    if (selected) groupName.focus()
  }

  function tile(row, mark) {
    const name = samples.names[row]
    const marker = (right, sign, word) => make("button", {
      ariaLabel: `${name} is ${word}`,
      ariaPressed: mark === right,
      className: word,
      onclick: () => { send("mark", { row, right: mark === right ? null : right }); rest() },
    }, sign)
    const onclick = () => { send("search", { row }); rest() }
    return make(
      "div", { className: mark === undefined ? "tile found" : "tile marked" },
      make("button", { className: "look", title: name, ariaLabel: `More like ${name}`, onclick }, lookOf(looks.get(row))),
      make("span", { className: "aside", title: classOf(row) }, classOf(row) || name),
      make("span", { className: "marks" }, marker(true, "✓", "right"), marker(false, "✗", "wrong")),
    )
  }

  function showSearch() {
    const heading = make("h2", {}, `More like ${search?.name ?? "this"}`)
    const hint = (words) => make("span", { className: "aside" }, words)
    const line = (...parts) => make("div", { className: "line" }, ...parts)
    if (!search) {
      return $(".like").replaceChildren(line(heading, hint("Click a sample on the map to see its nearest.")))
    }
    const { row, found, right, wrong } = search
    const chosen = row == null ? right : [row, ...right]
    const words = row == null ? `Label the ${right.length} marked right`
      : right.length ? `Label it and the ${right.length} marked right` : "Label it"
    const query = make("div", { className: "tile query" }, make("span", { className: "look" }, lookOf(search.look)), hint(row == null ? "new sample" : classOf(row)))
    $(".like").replaceChildren(
      line(
        heading, found.length && hint("Mark results right or wrong, and the list adapts."),
        chosen.length && make("button", { onclick: () => select(chosen) }, words),
        make("button", { onclick: () => send("search", { row: null }) }, "Close"),
      ),
      make("div", { className: "tiles" }, query, ...found.map((row) => tile(row)),
        ...right.map((row) => tile(row, true)), ...wrong.map((row) => tile(row, false))),
    )
  }

  function showMatches() {
    const part = $(".find").value.trim().toLowerCase()
    matches = part && samples ? samples.names.flatMap((name, row) => name.toLowerCase().includes(part) ? [row] : []) : null
    const pick = (row) => make("button", { onclick: () => send("search", { row }) }, samples.names[row])
    $(".matches").hidden = !matches
    if (matches) $(".matches").replaceChildren(`${count(matches.length)} found`, ...matches.slice(0, MOST_MATCHES).map(pick))
    showLit()
  }

  // Changes may come in any order, so each is followed by a look at all.
  const seen = {}
  const isNew = (name) => seen[name] !== model[name] && (seen[name] = model[name], true)
  function update() {
    $(".busy").textContent = model.busy
    if (isNew("samples")) {
      samples = parse(model.samples)
      for (const kept of [images, looks, wanted]) kept.clear()
      isFetching = false
      $(".find").value = ""
      $(".pictures").hidden = !samples?.has_pictures
      $("select").replaceChildren(...["labels and guesses", ...samples?.columns ?? []].map((name) => new Option(name)))
      select(null)
      showMatches()
    }
    root.classList.toggle("empty", !(samples && model.answers))
    if (!samples || !model.answers) return
    shown.hasThumbs = samples.has_pictures && $(".pictures input").checked
    if (isNew("places")) shown.places = unpack(model.places)
    if (isNew("colouring")) colouring = parse(model.colouring)
    if (isNew("answers")) {
      answers = parse(model.answers)
      classCodes = unpack(answers.codes)
      Object.assign(shown, { given: new Set(answers.given), asked: answers.question?.row })
      root.ariaBusy = isWaiting = false
      root.dataset.turn = answers.turn
      showQuestion()
      showSelection()
      const hasKeyboard = model.owns_page && matchMedia("(pointer: fine)").matches
      if (!answers.legend.length && !answers.undo && hasKeyboard) naming.focus({ preventScroll: true })
    }
    const hasNewSearch = isNew("search"), before = search?.name
    if (hasNewSearch) search = parse(model.search)
    for (const [row, look] of Object.entries(search?.looks ?? {})) looks.set(+row, look)
    showSearch()
    if (search && search.name != before) $(".like").scrollIntoView({ block: "nearest" })
    showLit()
    showColours()
  }
  for (const name of ["samples", "places", "answers", "colouring", "search", "busy"]) model.on(name, update)

  $(".skip").onclick = () => answer(null)
  $(".undo").onclick = undo
  $(".naming").onsubmit = (event) => {
    event.preventDefault()
    if (!naming.value.trim()) naming.focus()
    else if (answer(naming.value)) naming.value = ""
  }
  $(".together").onsubmit = (event) => {
    event.preventDefault()
    const details = { rows: selected, label: groupName.value, overwrite: overwrite.checked }
    if (!groupName.value.trim() || !tell("label", details)) return
    groupName.value = ""
    select(null)
  }
  overwrite.onchange = showSelection
  $(".cancel").onclick = () => select(null)
  $(".find").oninput = showMatches
  $(".finding").onsubmit = (event) => {
    event.preventDefault()
    if (matches?.length) send("search", { row: matches[0] })
  }
  $("select").onchange = ({ target }) => { send("colour", { column: target.selectedIndex - 1 }); rest() }
  $(".pictures input").onchange = update
  $(".in").onclick = () => map.zoomBy(1.6)
  $(".out").onclick = () => map.zoomBy(1 / 1.6)
  $(".lasso").onclick = ({ target }) => {
    target.ariaPressed = shown.isLasso = !shown.isLasso
    canvas.classList.toggle("lassoing", shown.isLasso)
    rest()
  }

  function onKey(event) {
    const path = event.composedPath(), [target] = path, key = event.key?.toLowerCase()
    if (!root.offsetParent || !(model.owns_page || path.includes(root))) return
    if (key == "escape" && path.includes(root)) return select(null), rest()
    // Jupyter would take Enter from a form or a button.
    if (key == "enter" && target != root && path.includes(root)) return event.stopPropagation()
    if (event.ctrlKey || event.metaKey || event.altKey || target.matches?.(TYPING)) return
    if (key == "enter" && target.matches?.("button, a, input")) return
    const code = key == "enter" ? bestGuess() : keysFor(classNames()).indexOf(key ?? "")
    const name = classNames()[code] ?? (areDigits() && CLASS_KEYS.includes(key) ? key : undefined)
    const act = name === undefined ? { s: () => answer(null), u: undo, n: () => naming.focus() }[key] : () => answer(name)
    // The page's other keys drive a run that is not on screen.
    if (key?.length == 1) event.stopPropagation()
    // Who starts to type a name must not set off the keys that are in it.
    if (!act && /^[\p{L}\d]$/u.test(key) && !(classNames().length && CLASS_KEYS.includes(key))) naming.focus()
    if (!act || root.classList.contains("empty")) return
    event.preventDefault()
    event.stopPropagation()
    if (!event.repeat) act()
  }
  const listening = new AbortController(), { signal } = listening
  window.addEventListener("keydown", onKey, { capture: true, signal })
  window.addEventListener("focus", () => send("catch_up"), { signal })
  model.on("remove", () => listening.abort())

  update()
  // BokehJS counts a model that has just come from the server as new until it has made a patch. It
  // would send it back whole with this message, and can fail to, which leaves the view blank.
  model.document.create_json_patch([])
  send("greet", { browser: browser.secret })
}
