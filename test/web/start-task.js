import { button } from '../support/browser.js'
import { until } from '../support/wait.js'

export const taskField = (page) => page.getByRole('textbox', { name: 'Task' })

/** Types a folder's path in New session's folder picker. */
export async function chooseFolder(page, path, tap = (target) => target.click()) {
  await tap(button(page, /^Folder/))
  const sheet = page.getByRole('dialog')
  await button(sheet, 'New folder…').waitFor()
  if (await button(sheet, 'Another folder…').count()) await tap(button(sheet, 'Another folder…'))
  // `fill` selects and then types, and the home folder's path can arrive between the two.
  const field = sheet.getByLabel('Path')
  await until(async () => (await field.fill(path), (await field.inputValue()) === path), 'the path to be typed')
  await tap(button(sheet, 'Use this folder'))
  await sheet.waitFor({ state: 'detached' })
}

/**
 * Starts a task from the session list, as a user would, and resolves with the session's id. A choice that is left out
 * stays as the app remembers it. `tap` does each tap, so that a test can count them.
 */
export async function startTask(
  page,
  text,
  { folder, agent, trust, worktree, setup, tap = (target) => target.click() } = {},
) {
  await tap(page.locator('a.new-session'))
  if (folder) await chooseFolder(page, folder, tap)
  if (agent) await page.getByLabel('Agent', { exact: true }).selectOption(agent)
  const chip = button(page, 'Worktree')
  if (worktree !== undefined && (await chip.getAttribute('aria-pressed')) !== String(worktree)) await tap(chip)
  if (setup !== undefined) {
    await tap(button(page, /^Worktree options/))
    await page.getByLabel('Set-up command').fill(setup)
    await tap(button(page, 'Done'))
  }
  if (trust !== undefined) await tap(page.getByRole('radio', { name: trust ? 'Trust it' : 'Not now' }))
  await taskField(page).fill(text)
  await tap(button(page, 'Send'))
  await page.waitForURL(/\/s\/[\w-]+$/)
  return page.url().split('/').at(-1)
}
