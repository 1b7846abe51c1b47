import {
  filterEscalatingDefaultMode,
  resolveSettings,
  type Settings,
  type SettingSource,
} from '@anthropic-ai/claude-agent-sdk/core'
import type { AgentStart } from '../../../schemas/agent.ts'
import { restrictionsOf, type Restrictions } from './restrictions.ts'

export type Folder = Pick<AgentStart, 'cwd' | 'trusted'>

export interface FolderSettings {
  /** The files that Claude Code loads itself, merged. */
  loaded: Settings
  /** What an untrusted folder adds to them. */
  restrictions?: Restrictions
}

// A folder's settings can run hooks at once, and there is no trust dialog here.
export const sourcesFor = ({ trusted }: Folder): SettingSource[] => (trusted ? ['user', 'project', 'local'] : ['user'])

export async function settingsFor(folder: Folder): Promise<FolderSettings> {
  // As in Claude Code, a repository's own file cannot choose a mode that asks less.
  const loaded = await resolveSettings({ cwd: folder.cwd, settingSources: sourcesFor(folder) }).then(
    filterEscalatingDefaultMode,
    (): Settings => ({}),
  )
  return { loaded, restrictions: folder.trusted ? undefined : await restrictionsOf(folder.cwd, loaded) }
}

/** The settings that decide which modes there are, and which comes first. */
export function modeSettings({ loaded, restrictions }: FolderSettings): Settings {
  const { permissions: added, disableAutoMode = loaded.disableAutoMode } = restrictions?.settings ?? {}
  const set = Object.entries(added ?? {}).filter(([, value]) => value !== undefined)
  return { disableAutoMode, permissions: { ...loaded.permissions, ...Object.fromEntries(set) } }
}
