import { fieldsOf } from '../values.ts'

/** The key of a last rule that asks for every tool. The plugin removes it, so it holds only if that did not load. */
export const ASK_ALWAYS = '***'

/** The variables that make OpenCode load the plugin in opencode-plugin.ts. */
export function openCodeEnv({ OPENCODE_CONFIG_CONTENT, OPENCODE_PERMISSION }: NodeJS.ProcessEnv, attachments?: string) {
  const env = { OPENCODE_PERMISSION: OPENCODE_PERMISSION || JSON.stringify({ [ASK_ALWAYS]: 'ask' }) }
  const ours = [import.meta.resolve('#src/agents/acp/opencode-plugin.js'), { attachments }]
  try {
    const config = fieldsOf(JSON.parse(OPENCODE_CONFIG_CONTENT || '{}'))
    const plugin = [...(Array.isArray(config.plugin) ? config.plugin : []), ours]
    return { ...env, OPENCODE_CONFIG_CONTENT: JSON.stringify({ ...config, plugin }) }
  } catch {
    // The user's own settings in that variable are not plain JSON, and are left as they are.
    return env
  }
}
