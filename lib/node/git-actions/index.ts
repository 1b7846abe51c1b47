// From uncommitted work to a merged branch, with the user's own git and gh.
export { runAction } from './actions.ts'
export { clone } from './clone.ts'
export { GitRefusal } from './errors.ts'
export { fetchBase } from './fetch.ts'
export { readForge } from './github.ts'
export { defaultBase, type GitFolder } from './repository.ts'
export { fingerprintOfChanges, readPosition, readState } from './state.ts'
export { withWriteLock } from './write-lock.ts'
