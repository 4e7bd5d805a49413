// Takes a flow from step to step, in a `Workflow` script of Claude Code. This part is the same for every flow.

/**
 * @typedef {object} Flow
 * @property {string} skill
 * @property {string} preamble The text outside every step.
 * @property {Step[]} steps
 * @property {string | null} withoutHook Why it must not start without skillpm's hook, if it must not.
 * @property {{ agent: string, folder: string, rejected: string }} prompts
 */

/**
 * @typedef {object} Step
 * @property {string} id
 * @property {string} title
 * @property {string} text
 * @property {string} instructions What it is told of itself, and of how to end.
 * @property {StepAgent[]} agents Those that the installed files give it.
 * @property {{ properties: object, required: string[] }} schema Of its ending.
 * @property {string | null} check The name under which the hook knows its `produces` and `verify`.
 * @property {'unchanged' | 'refused' | null} stop What its reply means by `stop`.
 * @property {Rules} rules
 */

/**
 * A step's row of the table that `skillpm run` reads too. Steps are named by their index.
 * @typedef {object} Rules
 * @property {{ outcome: string | null, to: number | null }[]} exits An only way on has no outcome, and the end no index.
 * @property {{ named: string, severities: string[], countsAs: string } | null} overruling
 * @property {number[]} backTo
 * @property {number | null} maxVisits
 * @property {number | null} maxVisitsByBack
 * @property {number} maxAttempts
 */

/**
 * @typedef {object} StepAgent
 * @property {string | null} called Its name in the flow.
 * @property {string | null} type Its name in the client. With none, a general agent does the work.
 */

/**
 * What the hook puts in the place of the skill's arguments.
 * @typedef {object} Start
 * @property {string} arguments
 * @property {string} run
 * @property {string} folder The hand-over folder.
 * @property {Record<string, StepAgent[]>} agents By step, on the branch as it is now.
 */

/**
 * @typedef {object} Reply
 * @property {string} outcome
 * @property {string} summary
 * @property {string} [step]
 * @property {boolean} [stop]
 * @property {Finding[]} [findings]
 * @property {Checked} [skillpm_checked] Added by the hook.
 */

/** @typedef {{ file: string, line: number, severity: string, title: string, detail: string }} Finding */
/** @typedef {Finding & { agent: string }} SignedFinding */
/** @typedef {{ began: number, objection?: string, error?: string }} Checked */
/** @typedef {{ outcome: string | null, to: number | null, note?: string }} Exit */
/** @typedef {Exit & { index: number, agents: string[], result: string, findings: SignedFinding[] }} Visit */

/**
 * The client's globals.
 * @typedef {object} Client
 * @property {(prompt: string, options: object) => Promise<Reply | null>} agent
 * @property {<T>(tasks: (() => Promise<T>)[]) => Promise<(T | null)[]>} parallel
 * @property {(title: string) => void} phase
 */

/** @typedef {{ flow: Flow, client: Client, start: Start | null, typed: string, done: Visit[] }} Run */

const MAX_EARLIER_CHARS = 4096

/**
 * Runs `flow` to its end. Throwing is the only way to have the client report a failure.
 * @param {Flow} flow
 * @param {string | { skillpm?: Start } | undefined} args
 * @param {Client} client
 */
// oxlint-disable-next-line no-unused-vars -- The last line of each script calls it.
async function runFlow(flow, args, client) {
  const start = (typeof args === 'object' && args?.skillpm) || null
  if (start === null && flow.withoutHook !== null) throw new Error(flow.withoutHook)
  const typed = start?.arguments ?? (typeof args === 'string' ? args : args ? JSON.stringify(args) : '')

  /** @type {Run} */
  const run = { flow, client, start, typed, done: [] }
  /** @type {number | null} */
  let index = 0
  while (index !== null) {
    const visit = await visitStep(run, index)
    run.done.push(visit)
    index = visit.to
  }

  // The client cuts a long result, so what matters most comes first.
  return {
    outcome: run.done.findLast(visit => visit.outcome !== null)?.outcome ?? null,
    note: run.done.at(-1)?.note,
    steps: run.done.map(({ index, outcome, agents }) => ({ step: flow.steps[index].id, outcome, agents })),
    findings: newestVisits(run).flatMap(visit => visit.findings),
    result: run.done.at(-1)?.result,
  }
}

/**
 * Has the step at `index` done, and done again while it does not pass and has attempts left.
 * @param {Run} run
 * @param {number} index
 * @returns {Promise<Visit>}
 */
async function visitStep(run, index) {
  const step = run.flow.steps[index]
  const { maxVisits, maxAttempts } = step.rules
  if (maxVisits !== null && visitsTo(run, index) >= maxVisits) {
    throw failure(run, step, `reached its bound of ${maxVisits} ${maxVisits === 1 ? 'visit' : 'visits'}`)
  }
  run.client.phase(step.title)

  const agents = run.start?.agents[step.id] ?? step.agents
  const names = agents.map(agent => agent.type ?? 'main')
  let rejection = ''
  for (let attempt = 1; ; attempt++) {
    const replies = await askAll(run, step, agents, rejection)
    const result = jointResult(names, replies)
    const exit = route(run, index, replies, result)
    if (typeof exit !== 'string') {
      const findings = replies.flatMap((reply, n) => (reply.findings ?? []).map(f => ({ ...f, agent: names[n] })))
      return { ...exit, index, agents: names, result, findings }
    }

    if (attempt >= maxAttempts) throw failure(run, step, `failed: after ${attempt} attempts, ${exit}`)
    rejection = fill(run.flow.prompts.rejected, { reason: exit, result })
  }
}

/**
 * Gives the step to each of `agents` at once, and fails unless all of them end it.
 * @param {Run} run
 * @param {Step} step
 * @param {StepAgent[]} agents
 * @param {string} rejection
 */
async function askAll(run, step, agents, rejection) {
  const schema = schemaOf(run, step)
  // `parallel` keeps no error, so each task gives its own as a string.
  const tasks = agents.map(agent => async () => {
    const options = { label: `step ${step.id}`, agentType: agent.type ?? undefined, schema }
    try {
      return await run.client.agent(promptOf(run, step, agent, rejection), options)
    } catch (error) {
      return String(error)
    }
  })

  const replies = []
  for (const reply of await run.client.parallel(tasks)) {
    if (reply === null) throw failure(run, step, 'failed: its agent was skipped, or the API failed')
    if (typeof reply === 'string') throw failure(run, step, `failed: ${reply}`)
    replies.push(settled(step, reply))
  }
  return replies
}

/**
 * `reply` with findings only if its step reports them, and with an outcome that they do not contradict.
 * @param {Step} step
 * @param {Reply} reply
 * @returns {Reply}
 */
function settled(step, reply) {
  if (!step.schema.required.includes('findings') || reply.outcome === 'failed') return { ...reply, findings: [] }

  const { overruling } = step.rules
  if (overruling?.named === reply.outcome && reply.findings?.some(f => overruling.severities.includes(f.severity))) {
    return { ...reply, outcome: overruling.countsAs }
  }
  return reply
}

/**
 * Says what follows one attempt at the step at `index`. A string is the reason to try again.
 * @param {Run} run
 * @param {number} index
 * @param {Reply[]} replies
 * @param {string} result
 * @returns {Exit | string}
 */
function route(run, index, replies, result) {
  const step = run.flow.steps[index]
  if (step.stop !== null && replies.some(reply => reply.stop === true)) {
    if (step.stop === 'unchanged') return { outcome: null, to: null, note: 'nothing has changed' }
    if (index === 0) throw failure(run, step, `was refused a tool that it needs: ${result}`)
    return { outcome: null, to: null, note: `step ${step.id} was refused a tool that it needs, and is not done` }
  }

  const { exits } = step.rules
  if (replies.some(reply => reply.outcome === 'failed') && !exits.some(exit => exit.outcome === 'failed')) {
    throw failure(run, step, `failed: ${result}`)
  }

  const reply = deciding(step, replies)
  const named = exits.find(exit => exit.outcome === reply.outcome)
  if (named === undefined && reply.outcome === 'back') return goBack(run, index, reply.step)

  const exit = named ?? exits[0]
  const dissent = replies.find(other => other.outcome !== reply.outcome)
  const note = dissent && `another agent of step ${step.id} gave the outcome ${dissent.outcome}`
  return objectionTo(run, step, replies) ?? { ...exit, note }
}

/**
 * The reply that counts: the first that goes back, else the first that does not end the flow, else the first that
 * failed, else the first.
 * @param {Step} step
 * @param {Reply[]} replies
 */
function deciding(step, replies) {
  /** @type {number[]} */
  const ranks = replies.map(({ outcome }) => {
    const exit = step.rules.exits.find(named => named.outcome === outcome)
    if (exit === undefined) return outcome === 'back' ? 0 : 3
    if (exit.to !== null) return 1
    return outcome === 'failed' ? 2 : 3
  })
  return replies[ranks.indexOf(Math.min(...ranks))]
}

/**
 * Says what follows a step that asks to go back to the step numbered `wanted`, or else to the one before it.
 * @param {Run} run
 * @param {number} index
 * @param {string | undefined} wanted
 * @returns {Exit | string}
 */
function goBack(run, index, wanted) {
  const { steps } = run.flow
  const id = wanted ?? steps[index - 1].id
  const to = steps[index].rules.backTo.find(earlier => steps[earlier].id === id && visitsTo(run, earlier) > 0)
  if (to === undefined) return `it can go back only to a step that is done, and step ${id} is not one`

  const bound = steps[to].rules.maxVisitsByBack
  if (bound !== null && visitsTo(run, to) >= bound) {
    throw failure(run, steps[index], `failed: it went back to step ${id}, which reached its bound of ${bound} visits`)
  }
  return { outcome: 'back', to }
}

/**
 * What the hook found wrong with the step's `produces` or `verify`, if anything.
 * @param {Run} run
 * @param {Step} step
 * @param {Reply[]} replies
 */
function objectionTo(run, step, replies) {
  if (step.check === null) return undefined

  // The hook checks as each agent ends. Only the check that began last has seen the work of them all.
  /** @type {Checked} */
  let last = { began: -Infinity }
  for (const { skillpm_checked: checked } of replies) {
    if (!checked) throw failure(run, step, "failed: skillpm's hook did not run its check")
    if (checked.error) throw failure(run, step, `failed: ${checked.error}`)
    if (checked.began >= last.began) last = checked
  }
  return last.objection
}

/**
 * The hook is told nothing of a step but the reply, so that must name the check.
 * @param {Run} run
 * @param {Step} step
 */
function schemaOf(run, step) {
  if (step.check === null) return step.schema
  const check = { type: 'string', const: `${step.check}@${run.start?.run}` }
  return {
    ...step.schema,
    properties: { ...step.schema.properties, skillpm_check: check },
    required: [...step.schema.required, 'skillpm_check'],
  }
}

/**
 * @param {Run} run
 * @param {Step} step
 * @param {StepAgent} agent
 * @param {string} rejection
 */
function promptOf(run, step, agent, rejection) {
  const { flow, start, typed } = run
  const sections = []
  if (agent.called !== null) sections.push(fill(flow.prompts.agent, { called: agent.called }))
  sections.push(flow.preamble.replaceAll('$ARGUMENTS', () => typed))
  if (typed !== '') sections.push(`ARGUMENTS: ${typed}`)

  // A script can write no file, so earlier results are in the prompt.
  for (const visit of newestVisits(run)) {
    let text = visit.result
    if (visit.findings.length > 0) text += '\n\n### Findings'
    for (const f of visit.findings) {
      text += `\n\n${f.file}:${f.line} (${f.severity}, from ${f.agent}): ${f.title}\n${f.detail}`
    }
    if (visit !== run.done.at(-1) && text.length > MAX_EARLIER_CHARS) {
      text = `${Array.from(text).slice(0, MAX_EARLIER_CHARS).join('')}\n[cut]`
    }
    const outcome = visit.outcome === null ? '' : ` (${visit.outcome})`
    sections.push(`Result of step ${flow.steps[visit.index].id}${outcome}:\n${text}`)
  }

  if (start !== null) sections.push(fill(flow.prompts.folder, { folder: start.folder }))
  sections.push(step.instructions, step.text.replaceAll('$ARGUMENTS', () => typed), rejection)
  return sections.filter(section => section !== '').join('\n\n')
}

/**
 * @param {string[]} names
 * @param {Reply[]} replies
 */
function jointResult(names, replies) {
  if (replies.length === 1) return replies[0].summary
  return replies.map((reply, n) => `### ${names[n]}\n\n${reply.summary}`).join('\n\n')
}

/**
 * The last visit to each step, the oldest first.
 * @param {Run} run
 */
function newestVisits({ done }) {
  return done.filter(visit => visit === done.findLast(other => other.index === visit.index))
}

/**
 * @param {Run} run
 * @param {number} index
 */
function visitsTo(run, index) {
  return run.done.filter(visit => visit.index === index).length
}

/**
 * Replaces each `{name}` of `template` in one pass, so that no value is taken for a placeholder.
 * @param {string} template
 * @param {Record<string, string>} values
 */
function fill(template, values) {
  return template.replace(/\{(\w+)\}/g, (_, name) => values[name])
}

/**
 * @param {Run} run
 * @param {Step} step
 * @param {string} problem
 */
function failure(run, step, problem) {
  return new Error(`step ${step.id} of \`${run.flow.skill}\` ${problem}`)
}
