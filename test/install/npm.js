import { execFile } from 'node:child_process'
import { promisify } from 'node:util'
import { bareEnv } from '../support/server.js'

export const run = async (program, args, options) => (await promisify(execFile)(program, args, options)).stdout.trim()

/** Of the caller's environment npm gets only the way to its registry, because `npm start` passes it on to a server. */
export const env = {
  ...bareEnv(),
  NODE_EXTRA_CA_CERTS: process.env.NODE_EXTRA_CA_CERTS,
  npm_config_registry: await run('npm', ['config', 'get', 'registry']),
  npm_config_cache: await run('npm', ['config', 'get', 'cache']),
  npm_config_prefer_offline: 'true',
  npm_config_audit: 'false',
  npm_config_update_notifier: 'false',
}
