# Makes TAP::Harness, which prove and "make test" run on, save the TAP of every
# script. Every perl of the command loads this file, so it loads nothing itself
# until a harness starts. Package shim has the rules that it keeps.
package Asrun::Prove;
use strict;

# The scripts that are running, by their parsers.
my %scripts;
my ( $report, $hooked, $stopped, $printed );
my $UNFINISHED = "Bail out! the harness ended before its last script did\n";

# TAP::Harness is loaded late. It inherits "new" through TAP::Base, which has none.
sub TAP::Base::new {
    hook() if !$hooked && !grep { !TAP::Harness->can($_) } qw(aggregate_tests make_parser finish_parser);
    goto &{ TAP::Object->can('new') };
}

sub around {
    my ( $class, $name, $wrapper ) = @_;
    my $real = $class->can($name);
    no strict 'refs';
    local $^W;
    *{"${class}::$name"} = sub { $wrapper->( $real, @_ ) };
}

sub hook {
    $hooked = 1;
    require TAP::Parser;
    require Time::HiRes;
    around( 'TAP::Harness', aggregate_tests => \&run_all );
    around( 'TAP::Harness', make_parser     => \&begin_script );
    around( 'TAP::Harness', finish_parser   => \&end_script );
    around( 'TAP::Parser',  next            => \&next_line );
}

sub run_all {
    my ( $real, $harness, @args ) = @_;
    my ( $folder, $formatter ) = ( $ENV{ASRUN_REPORTS}, $harness->formatter );
    return $harness->$real(@args) if !$folder;
    local %ENV = %ENV;
    my $option = $ENV{ASRUN_PROVE_OPTION};
    $ENV{PERL5OPT} =~ s/ ?\Q$option\E// if $option && $ENV{PERL5OPT};
    delete @ENV{ qw(ASRUN_REPORTS ASRUN_PROVE ASRUN_PROVE_OPTION), $ENV{PERL5OPT} ? () : 'PERL5OPT' };
    return $harness->$real(@args) if ref($formatter) =~ /JUnit/;    # it prints a report

    $printed = grep { $formatter->can($_) && $formatter->$_ } qw(verbose failures directives);
    my $name = sprintf '%s/%.0f-%d-prove%s.tap', $folder, 1000 * Time::HiRes::time(), $$, $printed ? '.printed' : '';
    open $report, '>:raw', $name or die "asrun cannot write $name: $!\n";
    $stopped = undef;
    save( "TAP version 13\n", $UNFINISHED );
    $harness->$real(@args);
    save( '', $stopped || '' );
    close $report;
    undef $report;
    return;
}

# Adds text to the report, and after it an ending that the next text replaces.
sub save {
    my ( $text, $ending ) = @_;
    utf8::encode($text) if utf8::is_utf8($text);
    my $all = $text . $ending;
    ( syswrite( $report, $all ) || 0 ) == length $all or die "asrun cannot write its report: $!\n";
    truncate $report, sysseek( $report, 0, 1 );
    sysseek $report, -length $ending, 1;
}

sub begin_script {
    my ( $real, $harness, $job ) = @_;
    my ( $parser, @rest ) = $harness->$real($job);
    $scripts{$parser} = { name => $job->description, results => [], stderr => '' } if $report;
    return ( $parser, @rest );
}

# A script's stderr, which has its got and expected, is passed on while its parser reads.
sub next_line {
    my ( $real, $parser ) = @_;
    my $script = $scripts{$parser} or return $parser->$real;
    my $stderr = *STDERR{IO};
    local *STDERR;
    tie *STDERR, 'Asrun::Prove::Tee', $stderr, \$script->{stderr};
    my $result = $parser->$real;
    push @{ $script->{results} }, $result if defined $result;
    return $result;
}

sub Asrun::Prove::Tee::TIEHANDLE { my $class = shift; return bless [@_], $class }
sub Asrun::Prove::Tee::PRINTF { my $tee = shift; return $tee->PRINT( sprintf shift, @_ ) }
sub Asrun::Prove::Tee::PRINT {
    my ( $tee, @text ) = @_;
    ${ $tee->[1] } .= join '', @text;
    return print { $tee->[0] } @text;
}

sub end_script {
    my ( $real, $harness, $parser, @args ) = @_;
    if ( my $script = delete $scripts{$parser} ) {
        my $text = tap_of( $script, $parser );
        save( $text, $stopped || $UNFINISHED );
    }
    return $harness->$real( $parser, @args );
}

# Returns a script's TAP with each failure's diagnosis below it. What went wrong
# with the script as a whole becomes one more failed test.
sub tap_of {
    my ( $script, $parser ) = @_;
    my @faults = $parser->parse_errors;
    my $signal = ( $parser->wait || 0 ) & 127;
    push @faults, "It was killed by signal $signal." if $signal;
    push @faults, 'It exited with ' . $parser->exit . '.' if $parser->exit && ( @faults || !$parser->failed );

    my @diagnoses = $script->{stderr} =~ /^(\ *\#\ +Failed\ test\b.*\n(?:\ *\#(?!\ +Failed\ test\b|\ Looks\ like\ ).*\n)*)/mgx;
    my $tap = "# asrun script: $script->{name}\n";
    # Unless prove prints its lines, a subtest is one test, as prove counts it, and they follow it as comments.
    my ( $inner, $in_braces ) = ('');
    for my $result ( @{ $script->{results} } ) {
        my $line = $result->raw eq 'ok' ? $result->as_string : $result->raw;
        my $nested = $result->is_unknown && $line =~ /^(?: {4})+(?:(?:not )?ok\b|1\.\.\d|#)|^ *\}$/;
        if ( $result->is_bailout ) {
            $stopped = "$line\n";
        }
        elsif ( $nested && !$printed ) {
            ( my $comment = $line ) =~ s/^(?: +# ?)?/# /;
            ${ $in_braces ? \$tap : \$inner } .= "$comment\n" . take_diagnosis( $line, \@diagnoses );
            $in_braces = 0 if $line eq '}';
        }
        elsif ( $result->is_test && !$printed ) {
            $in_braces = $line =~ s/ \{$//;
            $tap .= "$line\n" . take_diagnosis( $line, \@diagnoses ) . $inner;
            $inner = '';
        }
        elsif ( $result->is_unknown && !$nested ) {
            $tap .= "# $line\n";
        }
        elsif ( !( $result->is_plan && @faults ) ) {
            $tap .= "$line\n" . take_diagnosis( $line, \@diagnoses );
        }
    }
    return $tap . $inner if !@faults;
    my $number = $parser->tests_run + 1;
    my $why = join '', map {"# $_\n"} map { split /\n/ } ( grep { !/^\s*(#|$)/ } split /\n/, $script->{stderr} ), @faults;
    return "${tap}not ok $number - the script runs to its end\n$why${inner}1..$number\n";
}

# The two streams come in no common order, so a diagnosis is found by its test's name.
sub take_diagnosis {
    my ( $line, $diagnoses ) = @_;
    my ( $indent, $name ) = $line =~ /^( *)not ok\b *\d* *(?:- )?(.*)/ or return '';
    return '' if $name =~ /(?<!\\)# *TODO\b/i;
    $name =~ s/\\#/#/g;
    $name =~ s/ \{$//;
    my $said = length $name ? qr/ '\Q$name\E(?:'|$)/m : qr/(?! ')/;
    my ($at) = grep { $diagnoses->[$_] =~ /\A$indent# +Failed test$said/ } 0 .. $#$diagnoses;
    return '' if !defined $at;
    my $diagnosis = splice @$diagnoses, $at, 1;
    $diagnosis =~ s/^ +//mg if !$printed;
    return $diagnosis;
}

1;
