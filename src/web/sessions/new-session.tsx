import { ArrowUp, CircleAlert, CloudOff, FolderOpen, Sparkles } from 'lucide-preact'
import { useEffect, useRef, useState } from 'preact/hooks'
import { baseName, sentences } from '../../../lib/display/format.ts'
import { t } from '../../../lib/i18n/index.ts'
import { serverText, translateChoice } from '../../../lib/i18n/server-words.ts'
import { MessageBox } from '../composer/message-box.tsx'
import { redirect } from '../location.ts'
import type { ScreenProps } from '../server.ts'
import { appStore, nameOf } from '../servers.ts'
import { IconButton } from '../ui/buttons.tsx'
import { Empty, Failure } from '../ui/states.tsx'
import { Bar } from '../ui/screen.tsx'
import { FolderPicker } from './folder-picker.tsx'
import { AgentChips, TaskChips, TrustChoices } from './task-chips.tsx'
import { useTask, type Task } from './use-task.ts'

function Problem({ message, action, onClick }: { message: string; action: string; onClick: () => void }) {
  return (
    <div class="callout warning" role="alert">
      <CircleAlert />
      <p>{message}</p>
      <button class="link" onClick={onClick}>
        {action}
      </button>
    </div>
  )
}

function summaryOf({ agent, mode, modes, cwd, worktree }: Task) {
  if (!agent || !cwd) return ''
  return sentences(
    worktree
      ? t('{agent} will work in a new worktree of {folder}.', { agent: agent.label, folder: cwd })
      : t('{agent} will work in {folder}.', { agent: agent.label, folder: cwd }),
    modes.length > 1 && mode && translateChoice(mode).description?.replace(/(?<![.。])$/, '.'),
    agent.ownTrust &&
      t("It decides by itself whether to load this folder's hooks and settings, which can run commands as you."),
  )
}

export default function NewSession({ server }: ScreenProps) {
  const task = useTask(server)
  const { cwd, agent, request, status, folder, place } = task
  const { machine } = place
  // A folder arrives after a request, by when the other choices may have changed.
  const latest = useRef(task)
  latest.current = task
  const [picking, setPicking] = useState(false)
  const pick = () => setPicking(true)
  const draft = server.taskDraft
  const written = !!draft.text.value.trim() || draft.files.value.length > 0
  // Send leads there, perhaps after the server has gone out of reach.
  useEffect(() => void import('./waiting-task.tsx').catch(() => {}), [])
  useEffect(() => {
    if (written && request) server.client.warmUpTask(request)
  }, [draft.text.value, written, JSON.stringify(request)])

  function start() {
    if (!request) return
    appStore.set('taskMachine', server.url)
    redirect(server.link(`/s/${server.startTask(request, place.recentFolders)}`))
  }

  const above = (
    <>
      <Failure message={task.info.error} retry={task.info.reload} />
      {status.value?.ready === false && (
        <Problem
          message={
            status.value.message
              ? serverText(status.value.message)
              : t('{agent} is not ready.', { agent: agent?.label })
          }
          action={t('Check again')}
          onClick={status.reload}
        />
      )}
      {task.away && (
        <div class="callout warning" role="status">
          <CloudOff />
          <p>{t('{machine} is away. A task for it waits on the server, and starts when it is back.', { machine })}</p>
        </div>
      )}
      {folder.error && <Problem message={folder.error} action={t('Choose another')} onClick={pick} />}
      <TaskChips server={server} task={task} onFolder={pick} />
    </>
  )
  return (
    <>
      <Bar title={t('New session')} subtitle={t('On {machine}', { machine: machine ?? nameOf(server) })} />
      <div class="scroll">
        {task.asksTrust ? (
          <div class="page task-trust">
            <TrustChoices task={task} />
          </div>
        ) : (
          <Empty
            icon={cwd ? Sparkles : FolderOpen}
            title={cwd ? t('What shall we do in {folder}?', { folder: baseName(cwd) }) : t('Where shall we work?')}
          >
            {cwd ? (
              <p class="task-summary">{summaryOf(task)}</p>
            ) : (
              <button class="button primary" onClick={pick}>
                {t('Choose a folder…')}
              </button>
            )}
            <div class="task-links">
              {cwd && !written && (
                <button class="link" disabled={!request} onClick={start}>
                  {t('Start an empty session')}
                </button>
              )}
              {task.agents.some(({ imports }) => imports) && (
                <a
                  class="link"
                  href={server.link(machine ? `/imports?machine=${encodeURIComponent(machine)}` : '/imports')}
                >
                  {t('Continue a session from a terminal…')}
                </a>
              )}
            </div>
          </Empty>
        )}
      </div>
      <MessageBox
        draft={draft}
        label={t('Task')}
        placeholder={t('Describe the task')}
        commands={agent?.controls.commands}
        focus={!!cwd}
        onSubmit={start}
        above={above}
        settings={<AgentChips task={task} />}
        buttons={(ready) => (
          <IconButton class="primary" icon={ArrowUp} label={t('Send')} disabled={!ready || !request} onClick={start} />
        )}
      />
      {picking && (
        <FolderPicker
          client={server.client}
          place={place}
          current={cwd}
          onPick={(path) => latest.current.chooseFolder(path)}
          onClose={() => setPicking(false)}
        />
      )}
    </>
  )
}
