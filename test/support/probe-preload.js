// Loaded into a server with --import and --expose-gc. On SIGUSR2 it prints what the server still holds.
import { createHook } from 'node:async_hooks'
import { isMainThread } from 'node:worker_threads'
import { LiveSession } from '#plugins/session-lifecycle/live-session.js'

/** Timers and file watchers, each with the line of the product that made it. */
const resources = new Map()
const sessions = new Set()
let watchers = 0

const watch = Reflect.get(LiveSession.prototype, 'watch')
LiveSession.prototype.watch = function (...args) {
  const unwatch = watch.apply(this, args)
  let open = true
  sessions.add(new WeakRef(this))
  watchers++
  return () => {
    if (open) watchers--
    open = false
    unwatch()
  }
}

if (isMainThread) {
  createHook({
    init(id, type) {
      if (!['Timeout', 'FSEVENTWRAP', 'STATWATCHER'].includes(type)) return
      const place = /\/dist\/(?<!node_modules\S*)(\S+?:\d+)/.exec(new Error().stack)?.[1]
      if (place) resources.set(id, `${type} ${place}`)
    },
    destroy: (id) => resources.delete(id),
  }).enable()

  process.on('SIGUSR2', () => {
    globalThis.gc()
    const loaded = new Set([...sessions].flatMap((session) => session.deref() ?? [])).size
    console.log(`probe ${JSON.stringify({ loaded, watchers, resources: [...resources.values()] })}`)
  })
}
