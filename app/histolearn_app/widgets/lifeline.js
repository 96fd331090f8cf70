// So many calls in a row may go unanswered, a second apart, before the output counts as dead.
const PATIENCE = 5

// By model, since a view may be drawn again. A saved copy of the output has other models.
const tokens = new WeakMap()

// The elements whose shadow trees hold this one, from the inside out.
function hostsOf(el) {
  const { host } = el.getRootNode()
  return host ? [host, ...hostsOf(host)] : []
}

export function render({ model, el }) {
  if (!tokens.has(model.data)) tokens.set(model.data, Math.random().toString(36))
  const token = tokens.get(model.data)
  let unanswered = Infinity
  let area

  const show = () => {
    const hosts = hostsOf(el)
    if (!el.isConnected || hosts.length < 2) return
    const output = hosts[1]
    area = hosts.at(-1).closest(".jp-OutputArea") ?? document.body
    const live = unanswered <= PATIENCE && !model.is_old
    const replaced = !live && area.querySelector(`.still-${model.run}`)
    area.classList.toggle(`live-${model.run}`, live)
    output.inert = !live
    // Folded and not removed, so that the plots keep their widths.
    const folded = { maxHeight: "0", overflow: "hidden", visibility: "hidden" }
    for (const [name, value] of Object.entries(folded)) output.style[name] = replaced ? value : ""
    el.textContent = live || replaced ? "" : model.notice
  }
  const call = () => {
    unanswered += 1
    model.send_msg(token)
    show()
  }
  model.on("answer", () => {
    if (model.answer[0] !== token) return
    unanswered = 0
    show()
  })
  model.on("is_old", show)
  const timer = setInterval(call, 1000)
  model.on("remove", () => {
    clearInterval(timer)
    area?.classList.remove(`live-${model.run}`)
  })
  requestAnimationFrame(call)
}
