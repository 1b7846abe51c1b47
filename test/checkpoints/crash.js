// Runs one job of the snapshot engine, and dies of SIGKILL as it calls this function of `fs` on a path with this ending.
import fs from 'node:fs'
import { syncBuiltinESMExports } from 'node:module'
import { Engine } from '#plugins/checkpoints/snapshots/engine.js'

const { data, job, args, name, ending } = JSON.parse(process.argv[2])
const real = fs[name]
fs[name] = (path, ...rest) =>
  String(path).endsWith(ending) ? process.kill(process.pid, 'SIGKILL') : real(path, ...rest)
syncBuiltinESMExports()

const engine = new Engine({ data, env: process.env, limits: { freeBytes: 0 } })
engine.prepare()
await engine[job](...args)
