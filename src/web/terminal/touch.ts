import type { Terminal } from '@xterm/xterm'

/** xterm.js knows only the wheel. A drag scrolls back, or turns the wheel for a program that takes it. */
export function scrollByTouch(terminal: Terminal, host: HTMLElement) {
  let from = 0
  host.addEventListener('pointerdown', ({ clientY }) => (from = clientY))
  host.addEventListener('pointermove', ({ pointerType, isPrimary, clientX, clientY }) => {
    const { element, rows, buffer, modes } = terminal
    if (pointerType !== 'touch' || !isPrimary || !element) return
    const lineHeight = element.clientHeight / rows
    const lines = Math.trunc((from - clientY) / lineHeight)
    from -= lines * lineHeight
    if (buffer.active.type === 'normal' && modes.mouseTrackingMode === 'none') return terminal.scrollLines(lines)
    const turn = { clientX, clientY, deltaY: Math.sign(lines), deltaMode: WheelEvent.DOM_DELTA_LINE }
    for (let left = Math.abs(lines); left > 0; left--) element.dispatchEvent(new WheelEvent('wheel', turn))
  })
}
