import { Type, type Static } from '@sinclair/typebox'
import { DEFAULT_SHARE_HOURS, MAX_SHARE_HOURS } from './share-token.ts'
import { named, optionalFlag, optionalText, tagged, time } from './shapes.ts'

export const NewShare = named('NewShare', {
  hours: Type.Optional(
    Type.Number({
      exclusiveMinimum: 0,
      maximum: MAX_SHARE_HOURS,
      description: `How long the link works: ${DEFAULT_SHARE_HOURS} by default`,
    }),
  ),
  name: Type.Optional(Type.String({ maxLength: 64, description: 'Whom it is for. Viewers are not told' })),
})
export type NewShare = Static<typeof NewShare>

export const Viewer = named('Viewer', {
  since: time('When it connected'),
  userAgent: optionalText('What its browser calls itself'),
  address: Type.String({ description: "Its IP address, or a proxy's if the server has no `--trust-proxy`" }),
})
export type Viewer = Static<typeof Viewer>

const share = {
  id: Type.String(),
  name: optionalText('Whom it is for'),
  createdAt: time('When it was made'),
  expiresAt: time('When it ends by itself'),
  viewers: Type.Array(Viewer, { description: 'Who is watching now' }),
}

export const Share = named('Share', share)
export type Share = Static<typeof Share>

export const ShareLink = named('ShareLink', {
  ...share,
  link: Type.String({ description: 'Opens the conversation, with `#share=TOKEN`. It is given only this once' }),
  localOnly: optionalFlag('The server has no address that another device can reach'),
})
export type ShareLink = Static<typeof ShareLink>

export const ShareList = named('ShareList', { shares: Type.Array(Share, { description: 'The newest first' }) })
export type ShareList = Static<typeof ShareList>

export const ShareParams = Type.Object({ id: Type.String(), share: Type.String() })

export const SharesChanged = tagged('shares_changed', "A session's shares or viewers changed. Only to `full` tokens", {
  id: Type.String({ description: "The session's id" }),
})
