//! The stable names of the kinds of diagnostic.

use serde::{Deserialize, Serialize};

/// What kind of problem a diagnostic reports.
///
/// Scripts match on the `code` field of `--json`, so a released code is never renamed or reused.
/// The wording of a message may change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Code {
    // Any command.
    /// A file or a process could not be read, written or started.
    Io,
    /// An argument or a setting has a value that cannot be used.
    InvalidArgument,
    /// The arguments do not fit each other, or what they are applied to. The exit code is 2.
    Usage,
    /// A name is not one that a package or a definition may have.
    InvalidName,
    /// A path is not allowed where it stands.
    InvalidPath,
    /// A file does not follow its format.
    InvalidFile,
    /// A file has a key that skillpm does not read.
    UnknownKey,
    /// A file that must be text is not.
    NotText,
    /// A file has a merge conflict that skillpm cannot settle.
    MergeConflict,
    /// A file was written in a format newer than this release.
    NewerFormat,
    /// Input is past a stated limit.
    OverLimit,
    /// What was to be created is there already.
    AlreadyExists,
    /// A file, a folder or a revision is not there.
    NotFound,
    /// A program that skillpm needs is not installed.
    MissingProgram,
    /// The user stopped the command.
    Interrupted,
    /// The command found nothing to list or to do.
    NothingToShow,

    // Finding and fetching packages.
    /// No source has a package of this name or version.
    UnknownPackage,
    /// No registry has this name.
    UnknownRegistry,
    /// A locked release has been withdrawn from its registry.
    Yanked,
    /// A source holds several packages, and none was chosen.
    AmbiguousPackage,
    /// The address of a package cannot be used.
    InvalidSource,
    /// A package comes from a kind of source that skillpm does not fetch.
    UnsupportedSource,
    /// A download, or git, failed.
    FetchFailed,
    /// A server wants credentials that it was not given.
    NotAuthorized,
    /// Something must be fetched, and the network is turned off.
    Offline,
    /// Fetched files are not those that were pinned.
    DigestMismatch,
    /// A git tag is no longer at the locked commit.
    MovedTag,
    /// A file of a package was not taken.
    FileLeftOut,
    /// No set of versions meets every requirement.
    VersionConflict,
    /// The lock does not match the manifest.
    StaleLock,
    /// The cache is damaged, or cannot be used.
    Cache,
    /// A package cannot be published as it is.
    PublishRefused,
    /// The registry has this version already.
    AlreadyPublished,
    /// A package holds nothing that can be installed.
    EmptyPackage,

    // Definitions and names.
    /// A definition's frontmatter is wrong, or had to be repaired.
    InvalidFrontmatter,
    /// A definition, a hook or a server cannot be used as it is written.
    InvalidDefinition,
    /// Text holds characters that a reader does not see.
    HiddenCharacters,
    /// A package fetches or calls code that the lock does not pin.
    EscapesLock,
    /// A file looks like a definition, and is not loaded as one.
    DefinitionNotLoaded,
    /// Two definitions have one name.
    DuplicateDefinition,
    /// A name that the user gave is no definition's.
    UnknownName,
    /// A definition calls a name that nothing provides.
    UnboundName,
    /// Several definitions have an equal claim to a name.
    AmbiguousName,
    /// An override or a patch cannot be applied.
    BrokenOverride,
    /// An override, a patch or a disabled name matches nothing.
    UnusedRule,
    /// Two baselines bind one name, field or file in different ways.
    BaselineConflict,
    /// A rule now applies under another name than it was written for.
    Renamed,
    /// One definition takes the place of another without an override.
    ReplacedDefinition,
    /// The client will choose another definition than skillpm does.
    ShadowedInClient,
    /// An agent has more tools than the one that it replaces.
    UnlimitedAgent,
    /// What is installed takes more of the model's context than it may.
    ContextCost,
    /// A flow's steps are wrong.
    InvalidFlow,
    /// Instructions ask the model for a swap that an override would enforce.
    HandWrittenRule,
    /// The policy forbids it.
    PolicyViolation,

    // Reviews.
    /// A package has no review, and needs one.
    Unreviewed,
    /// A reviewer has rejected a package's files.
    Rejected,
    /// A shared review file is not signed as the policy asks.
    BadSignature,
    /// A shared review file is an earlier one, or only an earlier copy of it could be had.
    StaleReviews,

    // Installed files.
    /// A file that is not skillpm's is where skillpm must write.
    InTheWay,
    /// An installed file was edited.
    HandEdit,
    /// A saved edit cannot be merged with the release that its package now has.
    EditConflict,
    /// The installed files are not those that the manifest and the lock give.
    StaleFiles,
    /// A file changed while the command ran.
    ConcurrentChange,
    /// A symbolic link leads to where skillpm must not read or write.
    UnsafeLink,
    /// A file was saved before it was replaced.
    BackupMade,
    /// A change brings something that the user must agree to.
    NeedsConsent,
    /// Something is left out until the user approves it.
    NotApproved,
    /// A host cannot do all that a definition asks.
    HostLimitation,
    /// Git or the client is set up so that it will miss installed files.
    ClientSetup,
    /// Something that `import` found was left as it is.
    NotImported,
    /// The package is not installed in this scope.
    NotInstalled,

    // Running.
    /// A run names no target, and there is not exactly one package with an entry.
    NoEntry,
    /// No model or key is set up, or the one that is named is unknown.
    ModelSetup,
    /// A request to the model failed.
    ModelFailed,
    /// The model declined to go on.
    ModelRefused,
    /// The conversation does not fit the model's context.
    ContextFull,
    /// The run reached a limit that was set for it.
    LimitReached,
    /// The run took longer than it was given.
    TimedOut,
    /// A budget in dollars cannot be kept, because a model has no price.
    NoPrice,
    /// A tool call was not permitted.
    PermissionDenied,
    /// A tool call failed.
    ToolFailed,
    /// A run is waiting for a command that the model left in the background.
    BackgroundCommand,
    /// A hook failed, or blocked what it was asked about.
    HookFailed,
    /// A hook has something to tell the user.
    HookMessage,
    /// An MCP server failed.
    ServerFailed,
    /// The sandbox is missing, or refused something.
    Sandbox,
    /// A definition or a setting asks for what `run` does not do.
    UnsupportedFeature,
    /// A flow could not reach its end.
    FlowFailed,
    /// A flow ended before a step whose tools could not be approved.
    StepSkipped,
    /// The pull request to review is not what is checked out, or may not be.
    PullRequest,
    /// A skill has so many steps that a model may skip some.
    ManySteps,
    /// A stored session cannot be found, read or resumed.
    Session,

    /// Read from JSON that has no code, or one that this release does not know.
    #[default]
    #[serde(other)]
    Unknown,
}
