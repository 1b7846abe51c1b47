import { t } from '../i18n/index.ts'

// By the first mark that a user agent has. Most browsers name others after themselves.
// untranslated: these are products' names
const SYSTEMS = {
  iPad: 'iPad',
  iPhone: 'iPhone',
  Android: 'Android',
  Macintosh: 'Mac',
  Windows: 'Windows',
  CrOS: 'ChromeOS',
  Linux: 'Linux',
}
// untranslated: these are products' names
const BROWSERS = {
  Edg: 'Edge',
  Firefox: 'Firefox',
  FxiOS: 'Firefox',
  Chrome: 'Chrome',
  CriOS: 'Chrome',
  Safari: 'Safari',
}

const nameIn = (userAgent: string, names: Record<string, string>) =>
  Object.entries(names).find(([mark]) => userAgent.includes(mark))?.[1]

export const systemName = (userAgent: string) => nameIn(userAgent, SYSTEMS)

/** Such as "Safari on iPhone". */
export function browserName(userAgent: string, system = systemName(userAgent)) {
  const browser = nameIn(userAgent, BROWSERS) ?? (system ? t('Browser') : t('A program'))
  return system ? t('{browser} on {system}', { browser, system }) : browser
}
