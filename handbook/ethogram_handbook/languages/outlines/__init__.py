"""Languages that are read only as far as their definitions, names and literals. To add one, add an `Outline` here.

Its patterns are a tree-sitter query. The captures say what part each node plays:

    @class @function @variable   a definition, with its @name, and perhaps its @value
    @base                        the name of a parent of the class around it
    @parameter                   a name that the function around it takes; a @variable inside a function is a local
    @call @write @read           a name that is called, assigned to, or otherwise used; the first of these counts
    @setter                      a name whose assignment calls the method of that name with `=`
    @env                         the name of a variable of the environment
    @literal                     a number, a truth value or a string
    @ignore                      a name that is neither defined nor used here
"""

from ethogram_handbook.languages.outlines.outline import Outline

_JAVA = """
[(class_declaration name: (_) @name) (interface_declaration name: (_) @name) (enum_declaration name: (_) @name)
 (record_declaration name: (_) @name) (annotation_type_declaration name: (_) @name)] @class
[(method_declaration name: (_) @name) (constructor_declaration name: (_) @name)] @function
(_ declarator: (variable_declarator name: (_) @name value: (_)? @value)) @variable
(enum_constant name: (_) @name) @variable
(superclass (type_identifier) @base) (type_list (type_identifier) @base)
(superclass (generic_type (type_identifier) @base)) (type_list (generic_type (type_identifier) @base))
(formal_parameter name: (_) @parameter)
(method_invocation name: (_) @call) (object_creation_expression type: (type_identifier) @call)
(object_creation_expression type: (generic_type (type_identifier) @call))
(assignment_expression left: [(identifier) @write (field_access field: (_) @write)])
(update_expression [(identifier) @write (field_access field: (_) @write)])
(method_invocation name: (_) @_f arguments: (_ . (string_literal) @env) (#eq? @_f "getenv"))
[(identifier) (type_identifier)] @read
[(decimal_integer_literal) (hex_integer_literal) (decimal_floating_point_literal) (string_literal) (true) (false)]
 @literal
"""
_KOTLIN = """
[(class_declaration name: (_) @name) (object_declaration name: (_) @name)] @class
(function_declaration name: (_) @name) @function
(property_declaration (variable_declaration (identifier) @name) ("=" . (_) @value)?) @variable
(class_parameter ["val" "var"] . (identifier) @name ("=" . (_) @value)?) @variable
(enum_entry (identifier) @name) @variable
(delegation_specifier [(user_type (identifier) @base) (constructor_invocation (user_type (identifier) @base))])
(parameter (identifier) @parameter)
(call_expression . [(identifier) @call (navigation_expression (identifier) @call .)])
(assignment left: [(identifier) @write (navigation_expression (identifier) @write .)])
(unary_expression argument: [(identifier) @write (navigation_expression (identifier) @write .)] operator: ["++" "--"])
(unary_expression operator: ["++" "--"] argument: [(identifier) @write (navigation_expression (identifier) @write .)])
(call_expression (navigation_expression (identifier) @_f .) (_ . (_ (string_literal) @env)) (#eq? @_f "getenv"))
(identifier) @read
[(number_literal) (float_literal) (string_literal)] @literal
"""
_C_SHARP = """
[(class_declaration name: (_) @name) (interface_declaration name: (_) @name) (struct_declaration name: (_) @name)
 (enum_declaration name: (_) @name) (record_declaration name: (_) @name)] @class
[(method_declaration name: (_) @name) (constructor_declaration name: (_) @name)
 (local_function_statement name: (_) @name)] @function
(_ (variable_declaration (variable_declarator name: (_) @name ("=" . (_) @value)?))) @variable
[(property_declaration name: (_) @name value: (_)? @value)
 (enum_member_declaration name: (_) @name value: (_)? @value)] @variable
(base_list [(identifier) @base (generic_name (identifier) @base)])
(parameter name: (_) @parameter)
(invocation_expression function: [(identifier) @call (generic_name (identifier) @call)
 (member_access_expression name: [(identifier) @call (generic_name (identifier) @call)])
 (conditional_access_expression (member_binding_expression name: (identifier) @call))])
(object_creation_expression type: [(identifier) @call (generic_name (identifier) @call)])
(assignment_expression left: [(identifier) @write (member_access_expression name: (identifier) @write)])
(postfix_unary_expression [(identifier) @write (member_access_expression name: (identifier) @write)] ["++" "--"])
(prefix_unary_expression ["++" "--"] [(identifier) @write (member_access_expression name: (identifier) @write)])
(invocation_expression (_ name: (_) @_f) (_ . (_ (string_literal) @env)) (#eq? @_f "GetEnvironmentVariable"))
(identifier) @read
[(integer_literal) (real_literal) (string_literal) (boolean_literal)] @literal
"""
_C = """
[(struct_specifier name: (_) @name body: (_)) (union_specifier name: (_) @name body: (_))
 (enum_specifier name: (_) @name body: (_)) (type_definition type: (_ !name) declarator: (type_identifier) @name)]
 @class
(function_definition declarator: [(function_declarator declarator: (_) @name)
 (_ (function_declarator declarator: (_) @name)) (_ (_ (function_declarator declarator: (_) @name)))]) @function
(preproc_function_def name: (_) @name) @function
[(preproc_def name: (_) @name value: (_) @value) (enumerator name: (_) @name value: (_)? @value)] @variable
(declaration declarator: (init_declarator declarator: [(identifier) @name (_ declarator: (identifier) @name)
 (_ declarator: (_ declarator: (identifier) @name))] value: (_) @value)) @variable
(declaration declarator: [(identifier) @name (pointer_declarator declarator: (identifier) @name)]) @variable
(field_declaration declarator: [(field_identifier) @name (pointer_declarator (field_identifier) @name)
 (array_declarator (field_identifier) @name)]) @variable
(parameter_declaration declarator: [(identifier) @parameter (_ (identifier) @parameter)])
(call_expression function: [(identifier) @call (field_expression field: (field_identifier) @call)])
(assignment_expression left: [(identifier) @write (field_expression field: (field_identifier) @write)])
(update_expression argument: [(identifier) @write (field_expression field: (field_identifier) @write)])
(call_expression function: (_) @_f arguments: (_ . (string_literal) @env) (#any-of? @_f "getenv" "std::getenv"))
(function_declarator declarator: (_) @ignore)
[(identifier) (field_identifier) (type_identifier)] @read
[(number_literal) (string_literal) (true) (false)] @literal
"""
_CPP = """
(class_specifier name: (_) @name body: (_)) @class
(field_declaration declarator: (field_identifier) @name default_value: (_) @value) @variable
(base_class_clause [(type_identifier) @base (_ name: (type_identifier) @base)])
(optional_parameter_declaration declarator: (identifier) @parameter)
(call_expression function: [(qualified_identifier name: (identifier) @call) (template_function name: (_) @call)
 (qualified_identifier name: (_ name: (identifier) @call))])
(new_expression type: (type_identifier) @call)
"""
_SWIFT = """
[(class_declaration name: (_) @name) (protocol_declaration name: (_) @name)] @class
[(function_declaration name: (simple_identifier) @name) (protocol_function_declaration name: (simple_identifier) @name)
 (init_declaration "init" @name)] @function
(property_declaration name: (pattern (simple_identifier) @name) value: (_)? @value) @variable
(enum_entry name: (_) @name) @variable
(inheritance_specifier (user_type (type_identifier) @base))
(parameter name: (simple_identifier) @parameter)
(call_expression . [(simple_identifier) @call (navigation_expression suffix: (_ (simple_identifier) @call))])
(directly_assignable_expression [(simple_identifier) @write (_ suffix: (_ (simple_identifier) @write))])
(call_expression (_ suffix: (_ (_) @_f)) (_ (_ (_ (line_string_literal) @env))) (#eq? @_f "environment"))
(value_argument_label (_) @ignore) (parameter external_name: (_) @ignore)
[(simple_identifier) (type_identifier)] @read
[(integer_literal) (real_literal) (line_string_literal) (boolean_literal)] @literal
"""
_RUBY = """
[(class name: (_) @name) (module name: (_) @name)] @class
[(method name: (_) @name) (singleton_method name: (_) @name)] @function
(assignment left: [(constant) (identifier)] @name right: (_) @value) @variable
(assignment left: (constant) @name right: (call receiver: (_) @value method: (_) @_f) (#eq? @_f "freeze")) @variable
(superclass [(constant) @base (scope_resolution name: (_) @base)])
(method_parameters [(identifier) @parameter (_ name: (identifier) @parameter)])
(block_parameters (identifier) @parameter)
(call receiver: [(constant) @call (scope_resolution name: (_) @call)] method: (_) @_f (#eq? @_f "new"))
[(assignment left: (call method: (_) @setter)) (operator_assignment left: (call method: (_) @setter))]
[(identifier) @call (block_argument (simple_symbol) @call) (argument_list (simple_symbol) @read)]
(element_reference object: (_) @_f (string) @env (#eq? @_f "ENV"))
(call receiver: (_) @_f arguments: (_ . (string) @env) (#eq? @_f "ENV"))
(constant) @read
[(integer) (float) (string) (true) (false)] @literal
"""
_PHP = """
[(class_declaration name: (_) @name) (interface_declaration name: (_) @name) (trait_declaration name: (_) @name)
 (enum_declaration name: (_) @name)] @class
[(function_definition name: (_) @name) (method_declaration name: (_) @name)] @function
[(const_declaration (const_element . (name) @name (_) @value)) (enum_case name: (_) @name value: (_)? @value)
 (property_declaration (property_element name: (_ (name) @name) default_value: (_)? @value))] @variable
(function_call_expression function: (_) @_f (arguments . (_ (_ (string_content) @name)) . (_) @value)
 (#eq? @_f "define")) @variable
(base_clause (name) @base) (class_interface_clause (name) @base)
(simple_parameter name: (_ (name) @parameter))
[(function_call_expression function: (name) @call) (member_call_expression name: (name) @call)
 (nullsafe_member_call_expression name: (name) @call) (scoped_call_expression name: (name) @call)
 (object_creation_expression (name) @call)]
[(assignment_expression left: (member_access_expression name: (name) @write))
 (augmented_assignment_expression left: (member_access_expression name: (name) @write))
 (update_expression (member_access_expression name: (name) @write))]
(array_creation_expression . (_ . [(variable_name) (class_constant_access_expression)] .)
 . (_ . (_ (string_content) @call) .) .)
(function_call_expression function: (_) @_f (arguments . (_) @env) (#any-of? @_f "getenv" "env"))
(variable_name (name) @ignore)
(name) @read
[(integer) (float) (string) (encapsed_string) (boolean)] @literal
"""
_SHELL = """
(function_definition name: (_) @name) @function
(variable_assignment name: (variable_name) @name value: (_)? @value) @variable
(variable_assignment name: (variable_name) @name value: (arithmetic_expansion (_) @value)) @variable
(variable_assignment name: (variable_name) @name value: (expansion ":-" . (_) @value)) @variable
(command_name (word) @call)
(command name: (_) @_f . argument: [(word) @call (raw_string) @call (string (string_content) @call)] (#eq? @_f "trap"))
([(simple_expansion (variable_name) @env) (expansion (variable_name) @env)] (#match? @env "^[A-Z][A-Z0-9_]+$"))
(variable_name) @read
[(number) (string) (raw_string)] @literal
"""

LANGUAGES = [
    Outline.of("java", "tree_sitter_java:language", "java", _JAVA, family="jvm"),
    Outline.of("kotlin", "tree_sitter_kotlin:language", "kt kts", _KOTLIN, family="jvm"),
    Outline.of("c#", "tree_sitter_c_sharp:language", "cs", _C_SHARP),
    Outline.of("c", "tree_sitter_c:language", "c", _C),
    Outline.of("c++", "tree_sitter_cpp:language", "h cc cpp cxx hh hpp hxx", _C + _CPP, family="c"),
    Outline.of("swift", "tree_sitter_swift:language", "swift", _SWIFT),
    Outline.of("ruby", "tree_sitter_ruby:language", "rb rake", _RUBY, interpreters="ruby"),
    Outline.of("php", "tree_sitter_php:language_php", "php", _PHP, interpreters="php"),
    Outline.of("shell", "tree_sitter_bash:language", "sh bash", _SHELL, interpreters="sh bash"),
]
