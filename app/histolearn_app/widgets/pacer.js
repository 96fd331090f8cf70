const withoutEchoes = new WeakSet()

// In a notebook, Panel and jupyter_bokeh send the kernel's own changes back to it. A late echo
// sets a value back there, and a frame that brings that value again then seems to change nothing
// and is not sent. Bokeh marks such changes as not to be synced, and its server heeds the mark.
function stopEchoes(doc) {
  if (withoutEchoes.has(doc)) return
  withoutEchoes.add(doc)
  const announce = doc._trigger_on_change.bind(doc)
  const isEcho = (change) => change.kind == "ModelChanged" && !change.sync
  doc._trigger_on_change = (event) => {
    if (!(event.events ?? [event]).every(isEcho)) announce(event)
  }
}

export function render({ model, el }) {
  stopEchoes(model.document)
  let painted = 0
  let waiting = false
  let told = -Infinity
  const tell = () => model.send_msg(told = model.sent)
  const acknowledge = () => {
    if (waiting) return
    waiting = true
    // Bokeh paints in an animation frame too, so the timeout runs after its paint. A hidden
    // tab gets no animation frames, and therefore no data.
    requestAnimationFrame(() => setTimeout(() => {
      waiting = false
      el.dataset.painted = ++painted
      // An acknowledgement and its reply are twice as many socket messages as a frame is.
      if (model.sent - told >= 2) tell()
    }))
  }
  model.on("sent", acknowledge)
  model.on("is_flat_out", () => { globalThis.histolearnIsFlatOut = model.is_flat_out })  // for glide.js
  // A lost acknowledgement must not stall the page for good.
  const retry = setInterval(() => document.hidden || waiting || tell(), 1000)
  model.on("remove", () => clearInterval(retry))
  acknowledge()
}
