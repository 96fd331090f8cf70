// Gives the page `histolearnGlossary`, with which texts mark their terms, and shows a marked term's
// meaning when it is pointed at, tapped or reached by Tab.

const TIP_CSS = `
  position: fixed; inset: auto; box-sizing: border-box; width: max-content; max-width: min(20rem, 100vw - 16px);
  margin: 0; padding: 6px 10px; border: 0; border-radius: 8px; background: #263238; color: white;
  font: 0.875rem/1.35 system-ui, sans-serif; pointer-events: none;`
const GAP = 8

function showMeanings() {
  const tip = Object.assign(document.createElement("div"), { popover: "manual", role: "tooltip" })
  tip.style.cssText = TIP_CSS
  document.body.append(tip)
  let shown = null
  const show = (term) => {
    if (term == shown && !term) return
    shown = term
    tip.togglePopover(false)  // so that it comes back above an enlarged panel
    if (!term) return
    tip.textContent = term.getAttribute("aria-description")
    tip.togglePopover(true)
    const [word, { width, height }] = [term.getBoundingClientRect(), tip.getBoundingClientRect()]
    const fitsBelow = word.bottom + height + GAP < innerHeight
    tip.style.left = `${Math.max(GAP, Math.min(word.left, innerWidth - width - GAP))}px`
    tip.style.top = `${fitsBelow ? word.bottom + GAP / 2 : word.top - height - GAP / 2}px`
  }
  const termOf = (event) => event.composedPath().find((node) => node.classList?.contains("glossed")) ?? null
  const on = (type, act) => addEventListener(type, act, { capture: true, passive: true })
  on("pointermove", (event) => termOf(event) != shown && event.pointerType != "touch" && show(termOf(event)))
  on("click", (event) => show(termOf(event)))
  // A move of the focus within one shadow root sends the window no focus event, but a key's does arrive.
  on("keyup", (event) => show(event.key == "Escape" ? null : termOf(event)))
  for (const type of ["wheel", "touchmove", "popstate"]) on(type, () => show(null))
}

function glossaryOf({ meanings, spellings }) {
  const terms = new Map(spellings)
  const forms = spellings.map(([form]) => form.replace(/[.*+?^${}()|[\]\\]/g, "\\$&"))
  const pattern = new RegExp(`(?<![\\p{L}\\p{N}_-])(${forms.join("|")})(?![\\p{L}\\p{N}_])`, "u")
  return {
    // The text in pieces, each [text, meaning]. Only a term that is not yet in `seen` gets a meaning.
    split(text, seen) {
      const pieces = []
      text.split(pattern).forEach((piece, i) => {
        const term = i % 2 ? terms.get(piece) : null
        if (term && !seen.has(term)) {
          seen.add(term)
          pieces.push([piece, `${term}: ${meanings[term]}`])
        } else if (pieces.length && !pieces.at(-1)[1]) pieces.at(-1)[0] += piece
        else if (piece) pieces.push([piece, ""])
      })
      return pieces
    },
    node([text, meaning]) {
      if (!meaning) return new Text(text)
      const term = Object.assign(document.createElement("span"), { className: "glossed", tabIndex: 0, textContent: text })
      term.setAttribute("aria-description", meaning)
      return term
    },
  }
}

export function render({ model }) {
  if (globalThis.histolearnGlossary) return
  globalThis.histolearnGlossary = glossaryOf(model)
  showMeanings()
  document.dispatchEvent(new Event("histolearn-glossary"))
}
