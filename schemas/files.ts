import { Type, type Static } from '@sinclair/typebox'
import { ChangesQuery, FileQuery } from './review.ts'
import { named, oneOf, optionalCount, optionalFlag } from './shapes.ts'

export const FileEntry = named('FileEntry', {
  path: Type.String({ description: "From the session's folder, with `/`" }),
  folder: optionalFlag('It is a folder'),
  bytes: optionalCount('The size of a file'),
  ignored: optionalFlag('An ignore rule covers it'),
})
export type FileEntry = Static<typeof FileEntry>

export const FileList = named('FileList', {
  files: Type.Array(FileEntry, { description: "Best match first. A folder's entries are by name, with folders first" }),
  truncated: optionalFlag('The folder has more than could be listed or searched'),
})
export type FileList = Static<typeof FileList>

export const FilesQuery = Type.Object({
  q: Type.Optional(Type.String({ maxLength: 256, description: 'Some letters of a path, in order' })),
  folder: Type.Optional(Type.String({ maxLength: 4096, description: 'List this folder instead. Empty for the top' })),
  ignored: optionalFlag('With `folder`: also list what is ignored'),
})
export type FilesQuery = Static<typeof FilesQuery>

export const VersionQuery = Type.Object({
  ...FileQuery.properties,
  side: oneOf(['before', 'after']),
  ...ChangesQuery.properties,
})
export type VersionQuery = Static<typeof VersionQuery>
