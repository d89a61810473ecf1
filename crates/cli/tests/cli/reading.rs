//! The options that say how to read a table, and the messages that point to them.

use crate::Folder;

#[test]
fn a_refusal_names_the_option_that_helps() {
    let folder = Folder::with_model();
    let ambiguous = "a;kind;y\n1.234;x;1\n";
    let advice = "may have decimals or thousands; pass --decimal point or --decimal comma";
    for line in ["fit - -o new", "cv -", "predict m -", "score m -", "explain m -"] {
        folder.fails(line, ambiguous, 1, advice);
    }
    folder.fails("fit - -o new", "a,y\n1,x\n2,z\n", 1, "this column is the target; --target picks another");
}
