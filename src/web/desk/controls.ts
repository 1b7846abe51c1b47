// The keys press the controls that are on the screen, so they do exactly what a click would, and no more.
import { answering } from '../sessions/inbox.ts'
import { waitingSessions } from '../sessions/session-list.tsx'

const all = (selector: string, within: ParentNode = document) => [...within.querySelectorAll<HTMLElement>(selector)]

export const openDialog = () => document.querySelector('dialog[open]')

export const stopTurn = () => all('.composer button.stop')[0]?.click()

export const focusComposer = () => all('.composer textarea')[0]?.focus()

/** Opens the session above or below the open one, in the list's order as it is shown. */
export function moveInList(step: 1 | -1) {
  const links = all('.sidebar a.session')
  const at = links.findIndex((link) => link.hasAttribute('aria-current'))
  const next = at < 0 ? links.at(Math.min(step, 0)) : links[at + step]
  next?.scrollIntoView({ block: 'nearest' })
  next?.click()
}

/** With no card on the screen, it opens those of other sessions. */
export function focusCard() {
  const [card] = all('.approval', openDialog() ?? document)
  if (!card && !openDialog()) answering.value = waitingSessions()[0]?.href
  card?.scrollIntoView({ block: 'nearest' })
  card?.focus({ preventScroll: true })
}

/** It must have the focus, or be in a dialog. Otherwise a word that was meant for the message box could answer it. */
const cardInUse = () => document.activeElement?.closest('.approval') ?? openDialog()?.querySelector('.approval')

function isInSight(control: HTMLElement) {
  const { x, y, width, height } = control.getBoundingClientRect()
  return control.contains(document.elementFromPoint(x + width / 2, y + height / 2))
}

/** Nothing is answered unseen: a control that is out of sight is only brought into view. */
export function pressOnCard(selector: string, index = 0) {
  const card = cardInUse()
  const control = card && all(selector, card)[index]
  if (control && isInSight(control)) control.click()
  else control?.scrollIntoView({ block: 'nearest' })
}

/** Chooses an option of the first question that has no answer yet, or else of the last. */
export function chooseOption(index: number) {
  const card = cardInUse()
  const questions = card ? all('fieldset', card) : []
  const focused = questions.find((each) => each.querySelector('[type=checkbox]:focus'))
  const question = focused ?? questions.find((each) => !each.querySelector(':checked')) ?? questions.at(-1)
  const option = question && all('[type=radio], [type=checkbox]', question)[index]
  option?.focus()
  option?.click()
}
