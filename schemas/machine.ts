import { Type, type Static } from '@sinclair/typebox'
import { MachineQuery } from './fleet.ts'
import { named, optionalFlag, optionalText } from './shapes.ts'

export const FolderQuery = Type.Object({
  ...MachineQuery.properties,
  path: Type.Optional(
    Type.String({ maxLength: 4096, description: 'An absolute path, or one from `~`, which is the default' }),
  ),
  agent: Type.Optional(Type.String({ maxLength: 200, description: "Counts this agent's own trust in `trusted`" })),
})

const choices = {
  agent: Type.String(),
  mode: Type.Optional(Type.String()),
  model: Type.Optional(Type.String()),
  effort: Type.Optional(Type.String()),
  worktree: optionalFlag('Its last session had a worktree'),
}

export const NewFolder = named('NewFolder', {
  ...MachineQuery.properties,
  path: Type.String({
    maxLength: 4096,
    description: 'An absolute path, or one from `~`. Missing parents are made too',
  }),
  url: Type.Optional(Type.String({ maxLength: 2048, description: 'A git repository to clone into it' })),
  id: Type.Optional(
    Type.String({
      minLength: 1,
      maxLength: 128,
      description: 'Made by the client. A retry with it gets the same clone',
    }),
  ),
})
export type NewFolder = Static<typeof NewFolder>

export const Folder = named('Folder', {
  path: Type.String({ description: 'Its real path, with no link in it' }),
  parent: optionalText('Left out at the root'),
  folders: Type.Array(Type.Object({ name: Type.String(), path: Type.String() }), {
    description: 'The folders in it, by name: the first 2,000, hidden ones last',
  }),
  git: optionalFlag('It is in a git repository, so a session can have a worktree'),
  trusted: Type.Optional(
    Type.Boolean({ description: 'Whether its own hooks and settings may be loaded. Left out if nobody has said' }),
  ),
  last: Type.Optional(Type.Object(choices, { title: 'FolderChoices', description: 'What was last chosen for it' })),
})
export type Folder = Static<typeof Folder>

export const RecentFolders = named('RecentFolders', {
  folders: Type.Array(
    Type.Object(
      { path: Type.String(), ...choices },
      { title: 'RecentFolder', description: 'A folder, with what was last chosen for it' },
    ),
  ),
})
export type RecentFolders = Static<typeof RecentFolders>

export const PublicUrl = named('PublicUrl', {
  url: Type.String({ maxLength: 2048 }),
  login: Type.Optional(
    Type.String({ maxLength: 1024, description: "The proxy's `user:password`, to check past it. It is not stored" }),
  ),
})
export type PublicUrl = Static<typeof PublicUrl>

export const PublicUrlCheck = named('PublicUrlCheck', {
  verified: Type.Boolean({ description: 'False if a proxy asks for a password, which hides where it leads' }),
  socketsNeedPassword: optionalFlag('The proxy asks sockets for its password too, which Safari does not send'),
})
export type PublicUrlCheck = Static<typeof PublicUrlCheck>

export const Addresses = named('Addresses', {
  port: Type.Integer(),
  publicUrl: Type.Optional(Type.String()),
  phoneUrl: optionalText('An address that another device can reach, if there is one'),
  verified: optionalFlag('In the answer to a change: false if a password kept the address from being checked'),
  lanOpen: Type.Boolean({ description: 'The server listens on more than loopback' }),
  lanUrls: Type.Array(Type.String(), { description: 'What its addresses on the local network are, or would be' }),
})
export type Addresses = Static<typeof Addresses>
