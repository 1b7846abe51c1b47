const agent = navigator.userAgent
// An iPad says that it is a Mac.
const isIpad = agent.includes('iPad') || (agent.includes('Macintosh') && navigator.maxTouchPoints > 1)

export const isIos = isIpad || agent.includes('iPhone')
export const isInstalled = () =>
  matchMedia('(display-mode: standalone)').matches || ('standalone' in navigator && navigator.standalone === true)

const first = (names: Record<string, string>) => Object.entries(names).find(([mark]) => agent.includes(mark))?.[1]

export function suggestDeviceName() {
  const system = isIpad
    ? 'iPad'
    : first({
        iPhone: 'iPhone',
        Android: 'Android',
        Macintosh: 'Mac',
        Windows: 'Windows',
        CrOS: 'ChromeOS',
        Linux: 'Linux',
      })
  const browser = first({
    Edg: 'Edge',
    Firefox: 'Firefox',
    FxiOS: 'Firefox',
    Chrome: 'Chrome',
    CriOS: 'Chrome',
    Safari: 'Safari',
  })
  if (isInstalled()) return system ?? 'Installed app'
  return [browser ?? 'Browser', system].filter(Boolean).join(' on ')
}
