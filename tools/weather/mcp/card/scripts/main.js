// The card's state, and the events that change it.

const main = document.querySelector("main");
const state = {
  isGreeted: false,
  capabilities: {},
  sent: undefined, // The tool's arguments.
  result: undefined,
  isCancelled: false,
  // For each place, all that its name could mean. It is kept because an answer by id lists none.
  meanings: new Map(),
  asking: undefined, // The latest click: `position`, and `pendingId` or `failure`.
};

function render() {
  const focused = document.activeElement?.dataset.place;
  const waiting = state.isCancelled ? ["unknown", label("cancelled")] : ["clock", label("loading")];
  withChildren(
    main,
    state.result ? resultView(state.result, state.sent, alternativesAt) : message(...waiting),
  );
  if (focused) main.querySelector(`[data-place="${CSS.escape(focused)}"]`)?.focus();
  if (state.isGreeted) tellHostOfHeight(); // A frame that is out of sight observes no resizing.
}

function alternativesAt(position, { place, alternatives = [] }) {
  const meanings = state.meanings.get(position) ?? [place, ...alternatives];
  const mayAsk =
    state.capabilities.serverTools && canAskAgain(state.result.structuredContent, state.sent);
  return alternativeList(
    meanings.filter(({ id }) => id !== place.id),
    place,
    {
      choose: mayAsk && ((chosen) => askAgain(chosen, position)),
      ...(state.asking?.position === position && state.asking),
    },
  );
}

async function askAgain(place, position) {
  const call = callFor(place, position, state.result.structuredContent, state.sent);
  const asking = (state.asking = { position, pendingId: place.id });
  render();
  const result = await askHost("tools/call", call).catch((error) => ({
    isError: true,
    content: [{ text: error.message }],
  }));
  if (state.asking !== asking) return; // A later click, or a new result, has overtaken it.
  const answer = !result.isError && result.structuredContent;
  const failure = answer ? answer.results?.[position].error : textOf(result);
  if (isKnown(failure)) {
    state.asking = { position, failure };
    render();
    return;
  }
  const before = state.result.structuredContent;
  (before.results ?? [before]).forEach(({ place, alternatives = [] }, at) => {
    if (place && !state.meanings.has(at)) state.meanings.set(at, [place, ...alternatives]);
  });
  Object.assign(state, { result, sent: call.arguments, asking: undefined });
  render();
  (main.querySelectorAll(".compared")[position] ?? main).querySelector(".name").focus();
  tellModel(result);
}

/** Tell the model of the new place, or it would go on talking about the one that was replaced. */
function tellModel(result) {
  if (!state.capabilities.updateModelContext) return;
  const text = `In the card, the user chose another place. It now shows:\n\n${textOf(result)}`;
  // The card stays right even if the host refuses this message.
  askHost("ui/update-model-context", { content: [{ type: "text", text }] }).catch(() => {});
}

function takeHostContext(context) {
  takeHostLook(context);
  if (context.locale && context.locale !== language.locale) {
    setLocale(context.locale);
    render();
  }
}

function update(changes) {
  Object.assign(state, changes);
  render();
}

setLocale(navigator.language);
render();
listenToHost({
  "ui/notifications/tool-input": (input) => update({ sent: input.arguments ?? {} }),
  "ui/notifications/tool-result": (result) =>
    update({ result, meanings: new Map(), asking: undefined }),
  "ui/notifications/tool-cancelled": () => update({ isCancelled: true }),
  "ui/notifications/host-context-changed": takeHostContext,
});
const { hostCapabilities = {}, hostContext = {} } = await greetHost();
takeHostContext(hostContext);
notifyHost("ui/notifications/initialized");
update({ isGreeted: true, capabilities: hostCapabilities });
new ResizeObserver(tellHostOfHeight).observe(document.body, { box: "border-box" });
