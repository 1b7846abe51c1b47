/** Publishes the part of the screen that the keyboard leaves, for the styles to fit the app into. */
export function followViewport() {
  const viewport = window.visualViewport
  if (!viewport) return
  const { style } = document.documentElement
  const publish = () => {
    // A pinch also shrinks the visual viewport, and must not change the layout.
    if (viewport.scale > 1.01) return
    style.setProperty('--viewport-height', `${viewport.height}px`)
    style.setProperty('--viewport-top', `${viewport.offsetTop}px`)
    style.setProperty('--viewport-bottom', `${Math.max(0, innerHeight - viewport.height - viewport.offsetTop)}px`)
  }
  viewport.addEventListener('resize', publish)
  viewport.addEventListener('scroll', publish)
}
