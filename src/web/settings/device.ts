import { browserName, systemName } from '../../../lib/display/browser.ts'
import { t } from '../../../lib/i18n/index.ts'

const agent = navigator.userAgent
// An iPad says that it is a Mac.
const isIpad = agent.includes('iPad') || (agent.includes('Macintosh') && navigator.maxTouchPoints > 1)

export const isIos = isIpad || agent.includes('iPhone')
export const isInstalled = () =>
  matchMedia('(display-mode: standalone)').matches || ('standalone' in navigator && navigator.standalone === true)

export function suggestDeviceName() {
  // untranslated: a product's name
  const system = isIpad ? 'iPad' : systemName(agent)
  return isInstalled() ? (system ?? t('Installed app')) : browserName(agent, system)
}
