//! The kinds of tokens and nodes.

use self::SyntaxKind::*;
use crate::tree::TreeLanguage;

macro_rules! kinds {
    ($($kind:ident)*) => {
        #[allow(non_camel_case_types)]
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[repr(u16)]
        pub enum SyntaxKind {
            $($kind),*
        }

        const KINDS: &[SyntaxKind] = &[$($kind),*];
    };
}

kinds! {
    // Trivia.
    WHITESPACE COMMENT CONTINUATION SEMICOLON CONDITIONAL_SENTINEL PREPROCESSOR_LINE INACTIVE
    MACRO_CALL

    // Tokens. Each word of a keyword is a token, even in `endif`.
    IDENT KEYWORD LABEL INT_NUMBER REAL_NUMBER STRING BOZ HOLLERITH LOGICAL OPERATOR STAR COLON EQ
    FAT_ARROW DOT2 PUNCTUATION SENTINEL RAW_TEXT

    // Units and other groups of statements. Their children are statements and groups.
    SOURCE_FILE PROGRAM MODULE SUBMODULE BLOCK_DATA SUBROUTINE FUNCTION SEPARATE_PROCEDURE INTERFACE
    DERIVED_TYPE ENUM STRUCTURE UNION MAP IF_CONSTRUCT DO_CONSTRUCT SELECT_CONSTRUCT WHERE_CONSTRUCT
    FORALL_CONSTRUCT ASSOCIATE_CONSTRUCT BLOCK_CONSTRUCT CRITICAL_CONSTRUCT CHANGE_TEAM_CONSTRUCT

    // Statements that open, divide or close a group.
    PROGRAM_STMT MODULE_STMT SUBMODULE_STMT BLOCK_DATA_STMT SUBROUTINE_STMT FUNCTION_STMT
    SEPARATE_PROCEDURE_STMT INTERFACE_STMT TYPE_STMT ENUM_STMT STRUCTURE_STMT UNION_STMT MAP_STMT
    IF_THEN_STMT DO_STMT SELECT_CASE_STMT SELECT_TYPE_STMT SELECT_RANK_STMT WHERE_CONSTRUCT_STMT
    FORALL_CONSTRUCT_STMT ASSOCIATE_STMT BLOCK_STMT CRITICAL_STMT CHANGE_TEAM_STMT CONTAINS_STMT
    ELSE_IF_STMT ELSE_STMT ELSEWHERE_STMT CASE_STMT TYPE_GUARD_STMT RANK_STMT END_STMT

    // Declarations.
    USE_STMT IMPORT_STMT IMPLICIT_NONE_STMT IMPLICIT_STMT TYPE_DECL_STMT PROCEDURE_DECL_STMT
    ATTRIBUTE_STMT PROCEDURE_LIST_STMT GENERIC_STMT FINAL_STMT SEQUENCE_STMT ENUMERATOR_STMT
    COMMON_STMT NAMELIST_STMT EQUIVALENCE_STMT CRAY_POINTER_STMT RECORD_STMT DATA_STMT ENTRY_STMT
    FORMAT_STMT

    // Action statements.
    ASSIGNMENT_STMT POINTER_ASSIGNMENT_STMT CALL_STMT ALLOCATE_STMT DEALLOCATE_STMT NULLIFY_STMT
    IO_STMT IMAGE_CONTROL_STMT CONTINUE_STMT CYCLE_STMT EXIT_STMT RETURN_STMT STOP_STMT PAUSE_STMT
    GOTO_STMT ASSIGN_STMT ARITHMETIC_IF_STMT IF_STMT WHERE_STMT FORALL_STMT

    // Lines that may stand anywhere.
    KERNEL_DO_STMT IGNORE_TKR_STMT DIRECTIVE_STMT MISSING_INCLUDE UNKNOWN_STMT

    // Expressions.
    MISSING_EXPR NAME_REF LITERAL COMPONENT_EXPR APPLY_EXPR COINDEX_EXPR RANGE_EXPR STAR_EXPR
    LABEL_REF UNARY_EXPR BINARY_EXPR PAREN_EXPR COMPLEX_EXPR TUPLE_EXPR ARRAY_EXPR IMPLIED_DO
    CONDITIONAL_EXPR PASSED_BY_EXPR

    // Parts of statements.
    ARG_LIST KEYWORD_ARG CHEVRONS CONSTRUCT_NAME NAME_LIST PREFIX RESULT GENERIC_SPEC USE_ITEM
    IMPLICIT_RULE LETTER_RANGE TYPE_SPEC LENGTH ATTRIBUTE ENTITY COARRAY_SPEC INITIALIZER
    SLASHED_NAME DATA_SET DATA_VALUE SHORT_SPECIFIER LOOP_CONTROL CONCURRENT_HEADER LOCALITY
    REDUCTION ASSOCIATION IGNORE_TKR_ITEM CLAUSE CLAUSE_ARGS MODIFIER

    // The last child of a statement that has an error; it holds what was not parsed.
    ERROR
}

impl SyntaxKind {
    #[inline]
    pub fn is_trivia(self) -> bool {
        self <= MACRO_CALL
    }

    #[inline]
    pub fn is_procedure(self) -> bool {
        matches!(self, Self::SUBROUTINE | Self::FUNCTION | Self::SEPARATE_PROCEDURE)
    }

    #[inline]
    pub fn is_unit(self) -> bool {
        (PROGRAM..=SEPARATE_PROCEDURE).contains(&self)
    }

    #[inline]
    pub fn is_construct(self) -> bool {
        (IF_CONSTRUCT..=CHANGE_TEAM_CONSTRUCT).contains(&self)
    }

    /// A unit, a construct, an interface block or the definition of a type.
    #[inline]
    pub fn is_group(self) -> bool {
        (PROGRAM..=CHANGE_TEAM_CONSTRUCT).contains(&self)
    }

    #[inline]
    pub fn is_statement(self) -> bool {
        (PROGRAM_STMT..=UNKNOWN_STMT).contains(&self)
    }

    /// A statement that opens a group.
    #[inline]
    pub fn is_opening(self) -> bool {
        (PROGRAM_STMT..=CHANGE_TEAM_STMT).contains(&self)
    }

    /// A statement that opens another branch of a construct.
    #[inline]
    pub fn is_branch(self) -> bool {
        (ELSE_IF_STMT..=RANK_STMT).contains(&self)
    }

    /// What only a specification part may hold, unlike `data`, `entry` and `format`.
    #[inline]
    pub fn is_declaration(self) -> bool {
        (USE_STMT..=RECORD_STMT).contains(&self) || (INTERFACE..=MAP).contains(&self)
    }

    #[inline]
    pub fn is_action(self) -> bool {
        (ASSIGNMENT_STMT..=FORALL_STMT).contains(&self)
    }

    #[inline]
    pub fn is_expr(self) -> bool {
        (MISSING_EXPR..=PASSED_BY_EXPR).contains(&self)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Fortran {}

impl rowan::Language for Fortran {
    type Kind = SyntaxKind;

    #[inline]
    fn kind_from_raw(raw: rowan::SyntaxKind) -> SyntaxKind {
        KINDS[usize::from(raw.0)]
    }

    #[inline]
    fn kind_to_raw(kind: SyntaxKind) -> rowan::SyntaxKind {
        rowan::SyntaxKind(kind as u16)
    }
}

impl TreeLanguage for Fortran {
    const WHITESPACE: SyntaxKind = WHITESPACE;
    const COMMENT: SyntaxKind = COMMENT;
    const DIRECTIVE: SyntaxKind = PREPROCESSOR_LINE;
    const INACTIVE: SyntaxKind = INACTIVE;
    const MACRO_CALL: SyntaxKind = MACRO_CALL;

    fn is_trivia(kind: SyntaxKind) -> bool {
        kind.is_trivia()
    }
}
