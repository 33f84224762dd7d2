"""What Go's libraries and frameworks mean. A new convention is an entry here."""

import re

from ethogram_handbook.languages.conventions import Conventions, words
from ethogram_handbook.model.uses import UseKind

CONVENTIONS = Conventions(
    effects={
        "network": r"net/http\.((Default)?Client\.)?(Get|Post|PostForm|Head|Do|ListenAndServe\w*)"
        r"|net\.(Dial|Listen)\w*|net/http\.Server\.(ListenAnd)?Serve\w*|net/smtp\.SendMail"
        r"|google\.golang\.org/grpc\.(Dial\w*|NewClient)",
        "model": r"\S*(openai|anthropic-sdk-go|genai)\b.*\.(Completions|Messages|Responses|Models)\.(New|Generate)\w*"
        r"|\S*go-openai\..*\.Create\w*Completion\w*|\S*/ollama/api\..*\.(Chat|Generate)"
        r"|\S*(langchaingo|genai|genkit|eino|fantasy)\b.*\.(Generate(Content|Text|Object|Data|FromSinglePrompt)?"
        r"(Stream)?|Stream(Object)?|SendMessage\w*)|\S*/bedrockruntime\..*\.(Converse|InvokeModel)\w*",
        "subprocess": r"os/exec\.Command(Context)?|os\.StartProcess|syscall\.(Exec|Kill)",
        "files": r"(os|io/ioutil)\."
        r"((Read|Write|Open)File|Open|Create(Temp)?|Remove(All)?|Rename|Mkdir\w*|ReadDir|Chmod)",
        "database": r"database/sql\.Open(DB)?|\S*/(pgx|pgxpool|sqlx|gorm)\S*\.(Connect|New|Open)",
        "exit": r"os\.Exit|log\.Fatal\w*",
        "input": r"fmt\.Scan\w*|\S*/term\.ReadPassword|\S*/survey(/v2)?\.Ask\w*|\S*/(promptui|huh)\b.*\.Run",
    },
    model_calls=r"(Completions|Messages|Responses)\.New(Streaming)?|GenerateContent\w*|CreateChatCompletion\w*",
    run_unnamed=words("init"),
    everyday=words(
        """Close Read Write String Error Len Get Set Add Done Err Lock Unlock Wait Name Run Load Store Reset Stop Start
        Next Scan Value Do Type"""
    ),
    mutators=words("Store Swap CompareAndSwap LoadOrStore LoadAndDelete Set Delete Del Inc Dec"),
    argument_mutators=words(
        """delete clear copy sort.Slice sort.SliceStable sort.Strings sort.Ints slices.Sort slices.SortFunc
        slices.SortStableFunc slices.Reverse maps.Copy maps.DeleteFunc"""
    ),
    flag_libraries=words("viper"),
    exits=words("os.Exit log.Fatal log.Fatalf log.Fatalln"),
)

POINTER_WRITERS = re.compile(
    r"(?:Add|Store|Swap|CompareAndSwap|And|Or)(?:U?[iI]nt(?:32|64|ptr)|Pointer)|\w*[sS]can(?:f|ln)?|(?:Unmarshal|Decode)\w*"
)
"""Functions and methods that write to whatever they are given the address of."""
ENVIRONMENT_FUNCTIONS = {
    "Getenv": UseKind.READ,
    "LookupEnv": UseKind.READ,
    "Setenv": UseKind.WRITE,
    "Unsetenv": UseKind.WRITE,
}
FLAG_SETS = words("flag pflag CommandLine FlagSet NewFlagSet Flags PersistentFlags LocalFlags InheritedFlags")
"""The packages, types and functions that give a set of flags, in the standard library, pflag and cobra."""
FLAG_METHODS = re.compile(
    r"(?P<read>Get\w+)|(?P<asked>Changed|Lookup)"
    r"|(?:String|Bool|U?[iI]nt\d*|Float\d+|Duration|Count)(?:Slice|Array|ToString)?(?P<var>Var)?(?P<short>P)?"
)
FLAG_TYPES = re.compile(r"cli\.\w+Flag")
"""The structs of urfave/cli, whose `Name` is a flag."""
FLAG_READERS = re.compile(r"(?:String|Bool|U?[iI]nt\d*|Float\d*|Duration|Path)(?:Slice)?")
"""The methods that read one of those."""
KEY_READERS = re.compile(r"viper\.Get\w*")
FLAG_BINDERS = words("BindPFlag BindPFlags")
FIELD_TAGS = re.compile(r'\b(?P<format>json|yaml|toml|mapstructure|koanf|env|envconfig):"(?P<name>[\w.-]+)')
ENVIRONMENT_TAGS = words("env envconfig")
GENERIC_PACKAGES = ("slices.", "maps.", "cmp.", "sync")
"""Their functions may give a value of one of the project's types."""
ERROR_MAKERS = words("fmt.Errorf errors.New errors.Errorf status.Error status.Errorf")
"""Functions that never give `nil`."""

# The kinds of `Declaration` by which one file finds another
PACKAGE = "go package"  # the name in a file's package clause
PACKAGE_MEMBER = "go name"  # a name that a file adds to its package
