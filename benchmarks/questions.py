"""Model-written questions that three manuals answer, in a user's words rather than the manual's."""

QUESTIONS = {
    "python": """
        make a temporary folder that cleans itself up
        How do I pause my program for two seconds?
        count how often each word appears
        Read an environment variable, with a fallback
        how to unzip an archive in Python
        How can I send an e-mail with an attachment?
        remember the results of an expensive function
        What is the simplest way to accept command line flags?
        compute a checksum of some bytes
        Load rows from a comma separated file as dictionaries
        How do I find out how many processors the machine has?
        write log messages to a file that rolls over
        get the n largest values of a collection
        How to ask for a password without showing it
        make a deep clone of a nested object
        Python: measure how long a snippet takes
        escape text so that it is safe in a web page
        build a query string from a dict
        How do I run some code when the interpreter shuts down?
        generate a unique identifier
        keep a list sorted while inserting
        wrap a long paragraph at 80 columns
        how do I catch Ctrl-C
        replace a function with a fake in a unit test
        serve the current folder over the network
        compare two texts and show what differs
        exact arithmetic with money amounts
        How can I get the name of the machine I am on?
        convert a timestamp to another time zone
        a queue where I can add and remove at both ends
    """,
    "git": """
        put my unfinished work aside and come back to it later
        Who last touched this line?
        How do I fix the message of my last commit?
        get a single commit from another branch
        throw away my local edits to one file
        Rename a branch
        find the commit that introduced a bug
        how to combine several commits into one
        I lost a commit after a reset, how do I get it back
        download only the latest version of a repository, without history
        Mark a release with a signed label
        stop tracking a file but keep it on disk
        Point origin at a new address
        work on two branches at once in separate folders
        send my changes to a mailing list
        make git remember my password
        Delete a branch on the server
        take back a change that is already published
        pack a repository into one file to carry offline
        how to include another repository inside mine
        Stage only part of a file
        set my name and email
        shrink the repository and clean up loose objects
        run a script before every commit
        Give up on a merge that has conflicts
        list the files that are being ignored
        what is the common ancestor of two branches
        move a file and keep its history
        Overwrite the remote branch safely
        attach a comment to a commit without changing it
    """,
    "postgresql": """
        see which queries are running right now
        How do I stop a statement that takes too long?
        insert a row or update it if it is already there
        load a csv into a table
        why does my query not use the index
        how much disk does a table take
        Make a backup of one database
        give a user read only access
        add an index without blocking writes
        How can I allow connections from other machines?
        an id column that counts up by itself
        get a field out of a JSON value
        number the rows within each group
        remove all rows quickly
        change a column's type
        find slow queries in the log
        How do I set up a read replica?
        too many clients error
        join many strings of a group into one
        walk a tree of parent and child rows
        round a timestamp down to the hour
        change a user's password
        split a huge table by month
        let several workers take jobs from a table without waiting on each other
        run a function whenever a row changes
        case insensitive pattern match in Postgres
        move to a new major version
        cache the result of a heavy query and refresh it
        hide other tenants' rows
        get the id of the row I just inserted
    """,
}


def questions_of(manual):
    return [line.strip() for line in QUESTIONS[manual].strip().splitlines()]
