import type { PairingCode } from '../../../schemas/access.ts'

export const VALIDITY = 'works once, for ten minutes'

export async function describePairing({ code, link, phoneLink }: PairingCode) {
  const lines = [`Open:  ${link}`]
  if (phoneLink && phoneLink !== link) lines.push(`Phone: ${phoneLink}`)
  lines.push(`Code:  ${code}  (${VALIDITY})`, '')
  if (!phoneLink)
    return [...lines, 'A phone cannot reach this address. In the app, "Connect a phone" sets one up.'].join('\n')
  const { renderUnicodeCompact } = await import('uqr')
  return [...lines, renderUnicodeCompact(phoneLink, { border: 2 })].join('\n')
}
