// lesson_progress.js is put in front of this file.

const MOST_FRAMES = 300
const isPhone = () => matchMedia("(max-width: 40rem)").matches

// What is to take the focus may be shown some frames later.
function focusWhenShown(find, frames = MOST_FRAMES) {
  const element = find()
  if (element?.checkVisibility()) element.focus({ preventScroll: true })
  else if (frames) requestAnimationFrame(() => focusWhenShown(find, frames - 1))
}

function firstButton(node) {
  if (node.localName == "button") return node.checkVisibility() ? node : null
  for (const child of [...(node.shadowRoot?.children ?? []), ...node.children]) {
    const button = firstButton(child)
    if (button) return button
  }
  return null
}

// The first button of the panels under the card, once the card has gone.
function buttonAfter(el) {
  return el.checkVisibility() || !el.isConnected ? null : firstButton(el.getRootNode().host.parentNode)
}

// Shows the HTML, with the first use of each of the glossary's terms marked.
function showProse(element, html) {
  const glossary = globalThis.histolearnGlossary
  if (element.shown == html && element.glossary == glossary) return
  Object.assign(element, { innerHTML: html, shown: html, glossary })
  if (!glossary) return
  const seen = new Set()
  const mark = (node) => {
    if (node.nodeType == Node.TEXT_NODE) node.replaceWith(...glossary.split(node.data, seen).map(glossary.node))
    else if (node.localName == "math") {
      const [word, ...others] = glossary.split(node.textContent, new Set(seen))
      if (!word?.[1] || others.length) return  // only a lone symbol, such as L
      const term = glossary.node(glossary.split(node.textContent, seen)[0])
      node.replaceWith(term)
      term.replaceChildren(node)
    } else if (!node.matches("a, code")) [...node.childNodes].forEach(mark)
  }
  mark(element)
}

export function render({ model, el }) {
  el.innerHTML = `
    <section aria-label="Lesson">
      <header>
        <h2 tabindex="-1"></h2><span class="place"></span>
        <button data-act="back">Back</button>
        <button data-act="next"></button>
        <button data-act="leave" class="plain">Leave</button>
      </header>
      <div class="prose"><h3></h3><div></div></div>
      <div class="quiz">
        <p class="question" id="question"></p>
        <div class="choices" role="group" aria-labelledby="question"></div>
        <p class="task"><button data-act="try" class="filled"></button><span aria-live="polite"></span></p>
        <div class="why" role="status" tabindex="-1"></div>
        <p class="then"></p>
      </div>
      <div class="learned"></div>
      <button data-act="next" class="filled onward"></button>
    </section>`
  const part = (selector) => el.querySelector(selector)
  const holdsFocus = (element) => element.getRootNode().activeElement == element
  el.addEventListener("click", (event) => {
    const button = event.target.closest("button")
    const act = button?.ariaDisabled != "true" && button?.dataset.act
    if (!act) return
    if (act == "leave" || button.textContent == "Finish") focusWhenShown(() => buttonAfter(el))
    // On a phone the panels lie below the text, where the test would run unseen.
    if (act == "try" && isPhone()) part(".quiz").scrollIntoView({ block: "start" })
    model.send_msg(/^\d+$/.test(act) ? +act : act)
  })

  let lastStage, finishing
  const showStage = () => {
    const { content: { name, number, quiz, learned }, stage, chosen, note } = model
    if (!number) return
    // A card that changed its height would move the panel under a drag.
    const card = part("section")
    if (stage != "past") card.style.height = ""
    else if (lastStage == "told") card.style.height = `${card.offsetHeight}px`
    lastStage = stage
    const explained = stage == "told" || stage == "past"
    const isDone = !quiz || explained || stage == "void"
    part("[data-act=next]").classList.toggle("filled", isDone)
    part(".onward").hidden = !isDone
    showProse(part(".learned"), isDone && learned ? `<strong>What you learned.</strong> ${learned}` : "")
    // A page's content can arrive before its stage does, so wait for both.
    clearTimeout(finishing)
    if (isDone) finishing = setTimeout(() => finishPage(name, number))
    if (!quiz) return
    ;[...part(".choices").children].forEach((button, i) => {
      button.setAttribute("aria-pressed", i == chosen)
      button.disabled = stage != "asking" && stage != "chosen"
      button.dataset.mark = !explained ? "" : i == quiz.answer ? "✓" : i == chosen ? "✗" : ""
    })
    const [attempt, hint, why] = ["[data-act=try]", ".task span", ".why"].map(part)
    const verdict = chosen == quiz.answer ? "As you predicted." : "Not what you predicted."
    const lead = stage == "told" ? verdict : `In the test: ${quiz.choices[quiz.answer]}.`
    if (stage == "void") Object.assign(why, { textContent: note, shown: null })
    else showProse(why, explained ? `<strong>${lead}</strong> ${quiz.why}` : "")
    showProse(part(".then"), explained && quiz.then ? `<strong>Your turn.</strong> ${quiz.then}` : "")

    // A button that is disabled or hidden drops the focus, so this one is only marked.
    attempt.ariaDisabled = stage == "asking" || stage == "running"
    attempt.textContent = stage == "running" ? "Watch…" : stage == "past" ? "Try it again" : "Try it"
    if (stage == "chosen") hint.innerHTML = quiz.task
    else hint.textContent = stage == "asking" ? "Choose your prediction first." : note
    const isOver = stage == "told" || stage == "void"
    if (isOver && holdsFocus(attempt)) why.focus({ preventScroll: true })
    if (isOver && !part(".task").hidden) requestAnimationFrame(() => { card.scrollTop = card.scrollHeight })
    part(".task").hidden = isOver
    part(".choices").hidden = stage == "past"
  }
  const showPage = () => {
    const { lesson, title, text, number, count, onward, quiz } = model.content
    if (!number) return
    part("h2").textContent = lesson
    part("h3").textContent = title
    part(".place").textContent = `page ${number} of ${count}`
    showProse(part(".prose div"), text)
    part("[data-act=back]").disabled = number == 1
    for (const button of el.querySelectorAll("[data-act=next]")) button.textContent = onward
    part(".quiz").hidden = !quiz
    showProse(part(".question"), quiz ? `<strong>Predict.</strong> ${quiz.text}` : "")
    part(".choices").innerHTML = (quiz?.choices ?? [])
      .map((choice, i) => `<button data-act="${i}">${choice}</button>`).join("")
    showStage()
  }
  model.on("content", () => {
    lastStage = null
    part("section").style.height = ""
    showPage()
    part("section").scrollTop = 0
    if (isPhone()) part("section").scrollIntoView({ block: "start" })
    focusWhenShown(() => part("h2"))
  })
  const listening = new AbortController()
  const { signal } = listening
  document.addEventListener("histolearn-glossary", showPage, { signal })
  addEventListener("resize", () => { part("section").style.height = "" }, { signal })
  model.on("remove", () => listening.abort())
  model.on(["stage", "chosen", "note"], showStage)
  showPage()
}
