export function render({ model, el }) {
  const show = () => {
    el.replaceChildren(...model.spans.map(([text, kind, color]) => {
      const span = document.createElement("span")
      span.textContent = text
      span.className = kind
      if (color) span.style.setProperty("--key", color)
      return span
    }))
  }
  if (model.role) el.setAttribute("role", model.role)
  model.on("spans", show)
  show()
}
