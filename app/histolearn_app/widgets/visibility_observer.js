export function render({ model, el }) {
  const output = String(Math.random())
  const tell = (entries) => model.send_msg({ output, seen: entries.at(-1).isIntersecting })
  // The margins give a card time to be drawn before it shows.
  const watcher = new IntersectionObserver(tell, { rootMargin: "40px", scrollMargin: "40px" })
  watcher.observe(el)
  model.on("remove", () => watcher.disconnect())
}
