// What a worktree holds and what becomes of it, for the delete dialogs and Manage.
import { t } from '../../../lib/i18n/index.ts'
import { serverText } from '../../../lib/i18n/server-words.ts'
import { nameIfSeveral } from '../servers.ts'
import { GitBranch } from 'lucide-preact'
import { useState } from 'preact/hooks'
import { baseName, sentences } from '../../../lib/display/format.ts'
import { titleOf } from '../../../lib/display/session.ts'
import {
  describeRemoval,
  describeWork,
  fateOf,
  hasWork,
  reasonToStay,
  whereIs,
  workIn,
} from '../../../lib/display/worktrees.ts'
import { safeText } from '../../../lib/safe-text.ts'
import type { Session, Worktree } from '../../client/index.ts'
import type { Server } from '../server.ts'
import { useLoad } from '../ui/async.ts'
import { Confirm, Sheet } from '../ui/sheet.tsx'
import { Failure } from '../ui/states.tsx'

const Work = ({ worktree }: { worktree: Worktree }) =>
  hasWork(worktree) ? (
    <code class="worktree-work" tabIndex={0}>
      {workIn(worktree).map((line) => (
        <span>{safeText(line)}</span>
      ))}
    </code>
  ) : null

/** What deleting these sessions of one server does to their worktrees. It goes inside a paragraph. */
export function WorktreeFates({ server, sessions, named }: { server: Server; sessions: Session[]; named?: boolean }) {
  const owners = sessions.filter(({ branch }) => branch)
  const { value, error } = useLoad(async () => {
    const found = new Map<string, { worktree: Worktree; owner: Session }>()
    for (const owner of owners) {
      const worktree = await server.client.worktree(owner.id)
      found.set(worktree.path, { worktree, owner })
    }
    return [...found.values()]
  }, [])
  if (owners.length === 0) return null
  const unknown = sentences(
    t('A worktree stays if it has work that is nowhere else, or is in use.'),
    error ?? t('Checking…'),
  )
  return (
    <>
      {value?.map(({ worktree, owner }) => (
        <span class="worktree-fate">
          {named && `“${titleOf(owner)}”: `}
          {sentences(
            safeText(fateOf(worktree, sessions)),
            reasonToStay(worktree, sessions) && t('You can remove it later, in Manage sessions.'),
          )}
          <Work worktree={worktree} />
        </span>
      )) ?? <span class="worktree-fate">{unknown}</span>}
    </>
  )
}

function Remove({ server, worktree, onClose }: { server: Server; worktree: Worktree; onClose: () => void }) {
  const { name = '', fingerprint, sessions = [], locked, problem } = worktree
  if (sessions.length > 0 || locked) {
    return (
      <Sheet title={t('This worktree cannot be removed yet')} onClose={onClose}>
        <p class="muted worktree-fate">
          {locked
            ? t('{place}, is locked. Run git worktree unlock on it first.', { place: safeText(whereIs(worktree)) })
            : t('{place}, is in use by a session. Delete that first.', { place: safeText(whereIs(worktree)) })}
        </p>
      </Sheet>
    )
  }
  return (
    <Confirm
      title={t('Remove this worktree?')}
      verb={hasWork(worktree) ? t('Discard') : t('Remove')}
      action={() => server.client.removeWorktree(name, fingerprint)}
      onClose={onClose}
    >
      <span class="worktree-fate">
        {sentences(
          safeText(describeRemoval(worktree)),
          problem && serverText(problem),
          hasWork(worktree) ? t('This work will be lost for good:') : t('No work will be lost.'),
        )}
        <Work worktree={worktree} />
      </span>
    </Confirm>
  )
}

/** Loaded again whenever `version` changes. */
export function KeptWorktrees({ server, version }: { server: Server; version: number }) {
  const kept = useLoad(() => server.client.keptWorktrees(), [version])
  const [chosen, setChosen] = useState<Worktree>()
  if (!kept.value?.worktrees.length) return null
  const machine = nameIfSeveral(server)
  const heading = machine ? t('Kept worktrees on {machine}', { machine }) : t('Kept worktrees')
  return (
    <section class="stack kept-worktrees" aria-label={heading}>
      <h2>{heading}</h2>
      <Failure message={kept.error} retry={kept.reload} />
      <div class="group">
        {kept.value.worktrees.map((worktree) => (
          <div key={worktree.path} class="row">
            <GitBranch />
            <span class="row-text">
              <span class="clip">{safeText(baseName(worktree.path))}</span>
              <small>
                {safeText(worktree.branch)} · {describeWork(worktree) || t('nothing new')}
              </small>
            </span>
            <button class="link" onClick={() => setChosen(worktree)}>
              {t('Remove…')}
            </button>
          </div>
        ))}
      </div>
      {chosen && <Remove server={server} worktree={chosen} onClose={() => (setChosen(undefined), kept.reload())} />}
    </section>
  )
}
