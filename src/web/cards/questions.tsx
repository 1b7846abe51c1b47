import { Pencil } from 'lucide-preact'
import { useState } from 'preact/hooks'
import type { Question } from '../../../schemas/index.ts'
import { Choices } from '../ui/choices.tsx'

interface Reply {
  picked: string[]
  typed: string
}

const NO_REPLY: Reply = { picked: [], typed: '' }

function QuestionField({
  question,
  reply,
  onChange,
}: {
  question: Question
  reply: Reply
  onChange: (reply: Reply) => void
}) {
  const { multiSelect, options, header } = question
  function pick(label: string) {
    if (!multiSelect) return onChange({ picked: [label], typed: '' })
    const others = reply.picked.filter((each) => each !== label)
    onChange({ ...reply, picked: others.length < reply.picked.length ? others : [...others, label] })
  }
  return (
    <Choices
      legend={
        <>
          <small>{[header, multiSelect && 'Choose any'].filter(Boolean).join(' · ')}</small>
          {question.question}
        </>
      }
      choices={options.map((option) => ({ ...option, id: option.label }))}
      chosen={reply.picked}
      multiple={multiSelect}
      onPick={pick}
    >
      <label class="row">
        <Pencil />
        <input
          class="other"
          aria-label={`Your own answer to: ${question.question}`}
          placeholder={options.length ? 'Something else' : 'Your answer'}
          value={reply.typed}
          onInput={({ currentTarget }) =>
            onChange({ picked: multiSelect ? reply.picked : [], typed: currentTarget.value })
          }
        />
      </label>
    </Choices>
  )
}

/** The fields of a question card, and the `answers` that they make once every question has a reply. */
export function useQuestions(questions: Question[]) {
  const [replies, setReplies] = useState<Record<number, Reply>>({})
  const given = questions.map((question, index) => {
    const { picked, typed } = replies[index] ?? NO_REPLY
    return { question, values: [...picked, typed.trim()].filter(Boolean) }
  })
  return {
    answers: given.every(({ values }) => values.length)
      ? Object.fromEntries(
          given.map(({ question, values }) => [question.question, question.multiSelect ? values : values[0]!]),
        )
      : undefined,
    fields: questions.map((question, index) => (
      <QuestionField
        question={question}
        reply={replies[index] ?? NO_REPLY}
        onChange={(reply) => setReplies((all) => ({ ...all, [index]: reply }))}
      />
    )),
  }
}
