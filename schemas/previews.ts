import { Type, type Static } from '@sinclair/typebox'

const Port = Type.Integer({ minimum: 1, maximum: 65_535 })

export const PreviewList = Type.Object(
  {
    previews: Type.Array(Type.Object({ port: Port }, { title: 'Preview' }), {
      description: "What the session's own processes listen on, lowest port first",
    }),
  },
  { title: 'PreviewList' },
)
export type PreviewList = Static<typeof PreviewList>

export const NewPreviewLink = Type.Object(
  {
    port: Port,
    path: Type.Optional(
      Type.String({ pattern: '^/', maxLength: 4096, description: 'The page to open, with its query and fragment' }),
    ),
  },
  { title: 'NewPreviewLink' },
)
export type NewPreviewLink = Static<typeof NewPreviewLink>

export const PreviewLink = Type.Object(
  { url: Type.String({ description: 'Works once, within a minute. Open it in a tab of its own' }) },
  { title: 'PreviewLink' },
)
export type PreviewLink = Static<typeof PreviewLink>

export const PreviewAddress = Type.Object(
  { url: Type.String({ maxLength: 2048, description: "An origin other than the app's" }), port: Port },
  { title: 'PreviewAddress', description: 'Where browsers find previews, and the local port that it leads to' },
)
export type PreviewAddress = Static<typeof PreviewAddress>

export const PreviewSetup = Type.Partial(PreviewAddress, {
  title: 'PreviewSetup',
  description: 'Previews are off until both are set',
})
export type PreviewSetup = Static<typeof PreviewSetup>
