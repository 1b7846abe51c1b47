// Works out what a rewind makes of the folder, as a new tree. It touches no file.
import type { RawPath } from '../../../lib/node/raw-path.ts'
import type { Store } from './store.ts'
import { changes, childPath, folderOf, lookUp, readTree, same, writeTree, type Entries } from './trees.ts'
import type { LeftOut, Pair, RewindPlan, Version } from './types.ts'

export type TreePair = [before: string, after: string, uncertain?: Pair['uncertain']]

/** What the turns did to one path. */
interface History {
  /** Before the first turn that changed it, and after the last. */
  first?: Version
  last?: Version
  /** Someone else changed it between two of them, or may have during one. */
  interrupted: boolean
}

/** A path that the turns changed, or a folder above one. */
interface Touched {
  history?: History
  children: Map<RawPath, Touched>
  /** A tree from before the first change at or under this path. */
  tree: string
}

function touchedBy(store: Store, pairs: TreePair[]) {
  const root: Touched = { children: new Map(), tree: '' }
  for (const [tree, next, uncertain] of pairs) {
    for (const { path, before, after } of changes(store, folderOf(tree), folderOf(next))) {
      let node = root
      for (const name of path.split('/')) {
        const child = node.children.get(name) ?? { children: new Map(), tree }
        node.children.set(name, child)
        node = child
      }
      node.history ??= { first: before, last: before, interrupted: false }
      node.history.interrupted ||= !same(node.history.last, before)
      node.history.interrupted ||= Array.isArray(uncertain) ? uncertain.includes(path) : !!uncertain
      node.history.last = after
    }
  }
  return root
}

/** Turns that put a path back as they found it leave nothing to reverse. */
const needsReversing = ({ first, last, interrupted }: History, now?: Version) =>
  !same(first, now) && (interrupted || !same(first, last))

export function planRewind(store: Store, pairs: TreePair[], current: string): RewindPlan & { tree: string } {
  const conflicts = new Set<RawPath>()
  const skipped: LeftOut[] = []

  function mergeChildren({ children }: Touched, now: Version | undefined, path: RawPath): Entries {
    const entries = readTree(store, now)
    for (const [name, child] of children) {
      const version = merge(child, entries.get(name), childPath(path, name))
      if (version) entries.set(name, version)
      else entries.delete(name)
    }
    return entries
  }

  function merge(node: Touched, now: Version | undefined, path: RawPath): Version | undefined {
    const { history } = node
    const reverse = history && needsReversing(history, now)
    if (now?.kind === 'left_out') {
      if (reverse || node.children.size > 0) skipped.push({ path, reason: now.reason })
      return now
    }
    let goal: Version | undefined = now
    if (reverse && history.first?.kind === 'left_out') skipped.push({ path, reason: history.first.reason })
    else if (reverse) {
      goal = history.first
      if (history.interrupted || !same(history.last, now)) conflicts.add(path)
    }

    const entries = mergeChildren(node, now, path)
    const folder = (mode: number) => folderOf(writeTree(store, entries), mode)
    if (goal?.kind === 'folder') return folder(goal.mode)
    if (entries.size === 0) return goal
    if (now?.kind === 'folder') {
      // Others' files keep a folder, unless a file has to take its place.
      const kept = folder(now.mode)
      if (!goal) return kept
      const inside = [...changes(store, undefined, kept, path)]
      const unheld = leftOutIn(kept)
      if (unheld) skipped.push({ path, reason: unheld })
      else for (const each of [{ path }, ...inside]) conflicts.add(each.path)
      return unheld ? kept : goal
    }
    // Files come back into a folder that is gone, or that someone replaced.
    if (goal && goal !== now) return goal
    if (goal) conflicts.add(path)
    const old = lookUp(store, [...node.children.values()][0]?.tree ?? node.tree, path)
    return folder(old?.kind === 'folder' ? old.mode : 0o700)
  }

  function leftOutIn(version: Version): LeftOut['reason'] | undefined {
    if (version.kind === 'left_out') return version.reason
    return [...readTree(store, version).values()].map(leftOutIn).find(Boolean)
  }

  const tree = writeTree(store, mergeChildren(touchedBy(store, pairs), folderOf(current), ''))
  const files = [...changes(store, folderOf(current), folderOf(tree))].map((change) =>
    conflicts.has(change.path) ? { ...change, conflict: true as const } : change,
  )
  return { tree, files, skipped }
}
