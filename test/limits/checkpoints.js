// test/checkpoints shows what happens past each of these, with smaller ones.
import { LIMITS } from '#plugins/checkpoints/snapshots/types.js'
import { constant } from './agents.js'

export const CHECKPOINTS = {
  'A file in a snapshot': constant(LIMITS.fileBytes),
  'An ignored file or folder': constant(LIMITS.ignoredBytes),
  'Files in an ignored folder': constant(LIMITS.ignoredFiles),
  'Files in a repository': constant(LIMITS.files),
  'Their size': constant(LIMITS.bytes),
  'Files outside git': constant(LIMITS.filesOutsideGit),
  'Their size, outside git': constant(LIMITS.bytesOutsideGit),
  'All snapshots': constant(LIMITS.storeBytes),
  'Disk space that snapshots leave free': constant(LIMITS.freeBytes),
}
